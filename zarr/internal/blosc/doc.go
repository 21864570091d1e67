// Package blosc reads Blosc 1 frames, whole or in part. [Encode] writes one kind.
//
// A frame is a header, the offsets of its blocks, and the blocks, in any order.
// A block is a stretch of the data that was shuffled by byte or by bit, or not
// at all, and then compressed as one stream or as one for each byte of the
// element type. A stream that would not shrink is stored raw, and so is the
// whole of such a frame, without blocks or shuffling.
//
// [Decode] reads a whole frame. For a part, parse a [Frame], which needs only
// the first [IndexSize] bytes; give it the bytes that [Frame.Span] names; and
// read through a [Cursor], which decodes no more than it has to.
//
// Frames carry no checksum. Sizes, offsets and streams are checked as they are
// used, and memory is bounded by the decoded size, which a caller should compare
// with what it expects before it reads.
package blosc
