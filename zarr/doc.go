// Package zarr reads arrays in the Zarr formats v2 and v3. It turns stored
// bytes into n-dimensional values, and knows nothing of Arrow, CF conventions
// or filters. It also writes new v3 stores.
//
// # Stores and nodes
//
// A [Store] maps keys to bytes. [OpenStore] opens a folder, a zip file or an
// HTTP URL, [NewFSStore] adapts any fs.FS, and a program may implement its own.
// [Open] reads the metadata at a path in a store and returns a [Node]: a
// [Group], which has members, or an [Array]. Consolidated metadata opens a
// whole hierarchy in one round trip.
//
// # Reading
//
// [Array.Read] returns a region as a Go slice, and is all that most programs need.
//
// Beneath it, I/O and decoding are apart, so that a caller can give each its
// own concurrency. [Array.Fetch] gets the stored bytes of many chunks, and
// [Chunk.Read] decodes cells of one into the caller's buffer. Both take the
// cells that are wanted, as runs, and use them to fetch and decode less: only
// some inner chunks of a shard, some blocks of a Blosc chunk, or some bytes of
// an uncompressed one. Callers always see chunks of one shape whose cells
// are in C order and native byte order, whatever shards, transpositions and
// filters lie between them and the store. In a rectilinear grid the smaller
// chunks seem padded to that shape, and [Array.ChunkEdges] tells where each lies.
//
// Some arrays are read through a view, which is an [Array] too: one field of
// records ([Array.Fields]), or text in a named encoding ([Array.WithEncoding]).
//
// # Writing
//
// [Create] returns a [Writer] for a folder or a bucket. [Writer.WriteArray]
// takes a whole array as a Go slice, and an [ArrayWriter] takes one chunk at a
// time. The store appears with [Writer.Commit]. No call changes a store that
// exists; one can only be replaced whole, on request.
//
// # Faults
//
// Only [ErrNotFound] from the store makes a chunk absent, and an absent chunk
// holds the fill value. Any other failure is an error that names the array and
// the key: a chunk that is short, long or fails its checksum is never filled in.
// A codec, data type or extension that this package does not read is refused by
// name, with errors.ErrUnsupported, and only for the array that uses it;
// [WithCodec] adds codecs. No decoder yields more than the metadata promises,
// and [Limits] bounds what the metadata may promise.
//
// A store may change while it is open. Metadata is not read again, but chunks
// always are, and no chunk is put together from two versions of an object.
package zarr
