// Package kerchunk reads a set of Kerchunk references, as Kerchunk and
// VirtualiZarr write them for netCDF, HDF5 and other files, as a [zarr.Store].
//
// A set is a JSON file of version 0 or 1, which is read once and kept in a
// compact form, or a folder of Parquet files, each of which is read when one of
// its chunks is first needed. Parquet needs the decoder in package parquetrefs.
//
// A reference holds its bytes, or names a byte range of a file, its target. A
// relative target lies beside the set. One outside the folder that holds the set
// is read only if [Options.Allow] covers it. A target that is missing or short
// is an error, never an absent chunk.
//
// Package reader opens sets by itself, with the options WithAllow and WithParquetReferences.
package kerchunk
