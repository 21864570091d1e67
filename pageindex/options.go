package pageindex

const (
	defaultMemory = 256 << 20
	defaultCache  = 32 << 20
)

// An Option adjusts [Open] or [NewWriter].
type Option func(*options)

type options struct {
	memory, cache int64
	disk          disk
}

func newOptions(opts []Option) options {
	o := options{memory: defaultMemory, cache: defaultCache, disk: osDisk{}}
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// WithMemory sets about how many bytes each [Builder] of kind [Values] sorts
// and merges in, and one of kind [Bitmap] holds; further rows go to temporary
// files. Records of parts and of pages come on top: for kind Bitmap at most twice
// as much, or 512 MiB if that is more. The default, also for zero or less, is 256 MiB.
func WithMemory(bytes int64) Option {
	return func(o *options) {
		if bytes > 0 {
			o.memory = bytes
		}
	}
}

// WithCache sets how many bytes of decoded pages a [Catalog] keeps, for all
// its indexes together. Zero keeps none. The default is 32 MiB.
func WithCache(bytes int64) Option { return func(o *options) { o.cache = bytes } }
