package zarr

import (
	"errors"
	"math"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/zarr/internal/codec"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// An Option changes how [Open] reads a store. It holds for every group and
// array that is reached from the opened node.
type Option func(*config)

type config struct {
	codecs            map[string]codec.Custom
	noConsolidated    bool
	forbiddenIsAbsent bool
	requireChunks     bool
	requests          int
	limits            Limits
}

func newConfig(opts []Option) config {
	var c config
	for _, opt := range opts {
		if opt != nil {
			opt(&c)
		}
	}
	c.requests = positiveOr(c.requests, 64)
	c.limits = Limits{
		MetadataBytes: positiveOr(c.limits.MetadataBytes, 256<<20),
		// The caps keep sums of sizes from overflowing, and the stack from running out.
		ChunkBytes:    min(positiveOr(c.limits.ChunkBytes, 2<<30), math.MaxInt/32, 1<<40),
		MetadataDepth: min(positiveOr(c.limits.MetadataDepth, 200), 100_000),
		Rank:          positiveOr(c.limits.Rank, 32),
	}
	return c
}

func positiveOr[T int | int64](n, standard T) T {
	if n > 0 {
		return n
	}
	return standard
}

// Limits bounds what a store can make a program allocate. A field that is not
// positive stands for its default. An error about a limit wraps [ErrTooLarge].
type Limits struct {
	// MetadataBytes bounds one metadata document. The default is 256 MiB.
	MetadataBytes int64
	// ChunkBytes bounds a decoded chunk, the index of a shard, and the result
	// of [Array.Read]. The default is 2 GiB.
	ChunkBytes int64
	// MetadataDepth bounds the nesting of JSON. The default is 200 levels.
	MetadataDepth int
	// Rank bounds the number of an array's dimensions. The default is 32.
	Rank int
}

// WithLimits replaces the default limits.
func WithLimits(limits Limits) Option { return func(c *config) { c.limits = limits } }

// WithoutConsolidated ignores consolidated metadata, which may be out of date.
func WithoutConsolidated() Option { return func(c *config) { c.noConsolidated = true } }

// WithForbiddenAsAbsent takes a chunk to which access is denied for an absent
// one. Buckets that may not be listed answer so for keys that do not exist.
func WithForbiddenAsAbsent() Option { return func(c *config) { c.forbiddenIsAbsent = true } }

// WithRequiredChunks makes an absent chunk an error that wraps
// [ErrAbsentChunk], where it would otherwise hold the fill value.
func WithRequiredChunks() Option { return func(c *config) { c.requireChunks = true } }

// WithRequests sets the most requests that the store gets at once, from all
// groups and arrays together. The default, also if n is not positive, is 64.
func WithRequests(n int) Option { return func(c *config) { c.requests = n } }

// A CodecSpec describes one use of a codec. It must not be modified.
type CodecSpec struct {
	// Config is the codec's configuration, with values as in [Array.Attrs].
	Config map[string]any
	// DataType is that of the array.
	DataType DataType
	// Shape is that of a chunk, with its axes in the stored order.
	Shape []int64
}

// A Decoder undoes a codec. It writes the decoded form of src to the start of
// dst and returns its length, or fails with io.ErrShortBuffer if dst is too
// short. Where the metadata tells the decoded length, dst has that length.
//
// It must be safe for concurrent use, must not modify src, and must keep
// neither slice. In Zarr v3, a codec that stands in place of the bytes codec
// writes little-endian cells in C order.
type Decoder func(dst, src []byte) (n int, err error)

// WithCodec supplies the codec that metadata calls name or "numcodecs."+name.
// It may replace a built-in compressor, checksum or filter. Build is called,
// perhaps concurrently, for each use of the codec in an array that is opened,
// and its error makes that array unreadable.
func WithCodec(name string, build func(CodecSpec) (Decoder, error)) Option {
	return func(c *config) {
		if c.codecs == nil {
			c.codecs = map[string]codec.Custom{}
		}
		c.codecs[codec.PlainName(name)] = func(config map[string]any, t dtype.Type, shape []int) (_ func(dst, src []byte) (int, error), err error) {
			defer guard.Recover(&err)
			var decode Decoder
			if build != nil {
				decode, err = build(CodecSpec{Config: config, DataType: dataTypeOf(t), Shape: convertInts[int64](shape)})
			}
			if decode == nil && err == nil {
				err = errors.New("WithCodec supplied no decoder")
			}
			return func(dst, src []byte) (_ int, err error) {
				defer guard.Recover(&err)
				return decode(dst, src)
			}, err
		}
	}
}
