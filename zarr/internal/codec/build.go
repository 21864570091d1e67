package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// A Spec is one codec as metadata names it.
type Spec struct {
	Name   string
	Config map[string]any
	// Optional is set if the codec need not be understood.
	Optional bool
}

// A Custom makes the decoder of a codec that the user supplies, for cells of
// the given type and stored shape.
type Custom func(config map[string]any, t dtype.Type, shape []int) (decode func(dst, src []byte) (int, error), err error)

// An Env is what building a pipeline needs besides its codecs.
type Env struct {
	// Limit is the most bytes of a decoded chunk or a shard index.
	Limit int
	// Custom holds the user's codecs by [PlainName].
	Custom map[string]Custom
	// Absent returns what an absent inner chunk holds, as dtype.Type.Fill gives it.
	Absent func() ([]byte, error)
	// Fill is the fill value as the metadata has it.
	Fill any
	// NCZarr is set if the array has the attributes of netCDF-C.
	NCZarr bool
	// Warn, unless it is nil, is told of metadata that writers mean in different ways.
	Warn func(string)
}

func (e Env) warn(text string) {
	if e.Warn != nil {
		e.Warn(text)
	}
}

// PlainName returns the name by which a codec is known in both formats.
func PlainName(name string) string { return strings.TrimPrefix(name, "numcodecs.") }

// Product multiplies lengths, and reports whether the result is at most limit.
func Product[T int | int64](lengths []T, limit T) (T, bool) {
	if slices.Contains(lengths, 0) {
		return 0, true
	}
	product := T(1)
	for _, n := range lengths {
		if product > limit/n {
			return 0, false
		}
		product *= n
	}
	return product, product <= limit
}

// A builder follows a chunk through its codecs in the order of encoding.
type builder struct {
	Env
	p             *Pipeline
	v3            bool
	serialized    bool       // the cells have become bytes
	hasSerializer bool       // a codec other than packbits turns them into bytes
	cell          dtype.Type // of the cells at this point
	shape         []int      // of the cells at this point
	axes          []int      // axis i of shape is axis axes[i] of p.Shape, while there are no stages
	size          Extent     // of the bytes at this point
}

func newBuilder(env Env, t dtype.Type, shape, axes []int) *builder {
	if axes == nil {
		axes = make([]int, len(shape))
		for i := range axes {
			axes[i] = i
		}
	}
	return &builder{Env: env, p: &Pipeline{Shape: shape, Type: t}, cell: t, shape: permute(shape, axes), axes: axes}
}

func permute(values, order []int) []int {
	permuted := make([]int, len(order))
	for i, axis := range order {
		permuted[i] = values[axis]
	}
	return permuted
}

// start checks that a chunk that is decoded whole keeps to the limit.
func (b *builder) start() error {
	size := b.cell.Size
	if b.cell.Variable() {
		size = 8 // a cell's place in memory
	} else if size == 0 {
		return errors.New("the data type has a length of 0 bytes")
	}
	cells, ok := Product(b.p.Shape, b.Limit/size)
	if !ok {
		return fmt.Errorf("a chunk of shape %v is %w of %d bytes", b.p.Shape, byterange.ErrTooLarge, b.Limit)
	}
	b.p.Cells, b.size = cells, Extent{cells * size, true}
	if b.cell.Variable() {
		b.size = Extent{Max: b.Limit}
	}
	return nil
}

func (b *builder) finish() *Pipeline {
	b.p.Stored = b.size
	// Axes of length 1 may move without moving a cell.
	long := slices.DeleteFunc(slices.Clone(b.axes), func(axis int) bool { return b.p.Shape[axis] == 1 })
	if !slices.IsSorted(long) {
		b.p.Order = b.axes
	}
	return b.p
}

// add appends a stage whose stored side has the given extent.
func (b *builder) add(s stage, stored Extent) error {
	// Checksums and compression may take a chunk that is at the limit a little over it.
	if most := loose(loose(b.Limit)); stored.Max > most {
		if stored.Exact {
			return fmt.Errorf("an encoded chunk is %w of %d bytes", byterange.ErrTooLarge, b.Limit)
		}
		stored.Max = most
	}
	s.decoded, b.size = b.size, stored
	b.p.stages = append(b.p.stages, s)
	return nil
}

// loose bounds what any compressor makes of n bytes.
func loose(n int) int { return n + n/4 + 64<<10 }

// BuildV2 returns the pipeline of a v2 array from its filters followed by its
// compressor. The pipeline's Type says what an object codec makes of t.
func BuildV2(env Env, t dtype.Type, shape []int, fortran bool, specs []Spec) (*Pipeline, error) {
	var names []string
	var object Spec
	if len(specs) > 0 && (isVariable(specs[0].Name) || env.isJSON(specs[0])) {
		var err error
		if t, err = variableType(t, specs[0].Name); err != nil {
			return nil, err
		}
		object, names, specs = specs[0], []string{specs[0].Name}, specs[1:]
	} else if t.Variable() {
		if len(specs) == 0 {
			return nil, errors.New("an array of objects has no object codec")
		}
		return nil, fmt.Errorf("object codec %q: %w", specs[0].Name, errors.ErrUnsupported)
	}
	b := newBuilder(env, t, shape, nil)
	b.p.Names = names
	if fortran && !env.isJSON(object) { // nested lists follow the axes, whatever the order in memory
		slices.Reverse(b.axes)
		slices.Reverse(b.shape)
	}
	if err := b.start(); err != nil {
		return nil, err
	}
	if env.isJSON(object) {
		if err := b.json(object.Config, !fortran); err != nil {
			return nil, err
		}
	}
	for _, spec := range specs {
		if err := b.codec(spec); err != nil {
			return nil, err
		}
	}
	return b.finish(), nil
}

func isVariable(name string) bool {
	return PlainName(name) == "vlen-utf8" || PlainName(name) == "vlen-bytes"
}

// variableType returns what a variable-length codec makes of t. Early releases
// of zarr-python 3 paired those codecs with fixed-length types.
func variableType(t dtype.Type, name string) (dtype.Type, error) {
	switch {
	case t.Numeric() || t.Kind == dtype.Record:
		return t, fmt.Errorf("codec %q with numbers or records: %w", name, errors.ErrUnsupported)
	case PlainName(name) != "vlen-bytes" || t.Kind == dtype.VarText:
		return dtype.Type{Kind: dtype.VarText}, nil
	}
	return dtype.Type{Kind: dtype.VarBytes}, nil
}

// codec adds whatever undoes one codec.
func (b *builder) codec(spec Spec) error {
	name := PlainName(spec.Name)
	b.p.Names = append(b.p.Names, name)
	var err error
	compressor, isCompressor := compressors[name]
	switch {
	case b.v3 && isSerializer(spec):
		err = b.serializer(spec)
	case b.v3 && spec.Name == "transpose":
		err = b.transpose(spec.Config)
	case b.Custom[name] != nil:
		err = b.custom(name, spec.Config)
	case b.v3 && spec.Name == "packbits" && !b.hasSerializer:
		err = b.packValues(spec.Config)
	case isCompressor:
		err = b.compressor(name, compressor, spec.Config)
	case checksums[name].sum != nil:
		err = b.checksum(name, spec.Config)
	case filters[name] != nil:
		err = filters[name](b, spec.Config)
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		return fmt.Errorf("codec %q: %w", spec.Name, err)
	}
	return nil
}

var errPlace = errors.New("it cannot stand at this place among the codecs")

// holdsCells reports whether the bytes at this point are one fixed-length cell for each of the chunk's.
func (b *builder) holdsCells() bool { return b.size == Extent{b.p.Cells * b.cell.Size, true} }

func (b *builder) custom(name string, config map[string]any) error {
	decode, err := b.Custom[name](config, b.p.Type, b.shape)
	if err != nil {
		return err
	}
	return b.add(stage{name: name, params: "custom " + jsonx.Canonical(config), decode: func(dst, src []byte) (int, error) {
		n, err := decode(dst[:len(dst):len(dst)], src[:len(src):len(src)])
		switch {
		case err != nil:
			return 0, err
		case n < 0 || n > len(dst):
			return 0, fmt.Errorf("the decoder claims to have written %d bytes of %d", n, len(dst))
		}
		return n, nil
	}}, Extent{Max: loose(b.Limit)})
}
