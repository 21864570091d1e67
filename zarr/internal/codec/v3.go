package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// ParseV3 reads a list of codecs of Zarr v3, which may be missing.
func ParseV3(v any) ([]Spec, error) {
	list := jsonx.List(v)
	if list == nil && v != nil {
		return nil, fmt.Errorf("%s is not a list of codecs", jsonx.Show(v))
	}
	specs := make([]Spec, len(list))
	for i, item := range list {
		name, config := jsonx.Extension(item)
		if name == "" {
			return nil, fmt.Errorf("codec %s has no name", jsonx.Show(item))
		}
		specs[i] = Spec{name, config, jsonx.Optional(item)}
	}
	return specs, nil
}

// BuildV3 returns the pipeline of a v3 array.
func BuildV3(env Env, t dtype.Type, shape []int, specs []Spec) (*Pipeline, error) {
	return newBuilder(env, t, shape, nil).buildV3(specs, true)
}

func isSerializer(s Spec) bool {
	return s.Name == "bytes" || s.Name == "endian" || s.Name == "sharding_indexed" || isVariable(s.Name)
}

// buildV3 leaves a shard to be read in parts if ranged is set and it can be.
func (b *builder) buildV3(specs []Spec, ranged bool) (*Pipeline, error) {
	b.v3 = true
	specs = slices.DeleteFunc(slices.Clone(specs), func(s Spec) bool { return s.Optional && !b.knows(s) })
	specs = b.intoShard(specs)
	for ; len(specs) > 0 && specs[0].Name == "transpose"; specs = specs[1:] {
		order, err := parseOrder(specs[0].Config["order"], len(b.shape))
		if err != nil {
			return nil, err
		}
		b.axes, b.shape = permute(b.axes, order), permute(b.shape, order)
		b.p.Names = append(b.p.Names, "transpose")
	}
	if ranged && len(specs) == 1 && specs[0].Name == "sharding_indexed" {
		return b.rangedShard(specs[0].Config)
	}
	var object Spec
	if len(specs) > 0 && (isVariable(specs[0].Name) || b.isJSON(specs[0])) {
		t, err := variableType(b.cell, specs[0].Name)
		if err != nil {
			return nil, err
		}
		b.cell, b.p.Type, b.serialized = t, t, true
		object, b.p.Names, specs = specs[0], append(b.p.Names, specs[0].Name), specs[1:]
	}
	if err := b.start(); err != nil {
		return nil, err
	}
	if b.isJSON(object) {
		if err := b.json(object.Config, true); err != nil {
			return nil, err
		}
	}
	b.hasSerializer = b.serialized || slices.ContainsFunc(specs, isSerializer)
	for i, spec := range specs {
		if err := b.codec(spec); err != nil {
			return nil, err
		}
		// The user's codec turns cells into bytes if no later one does.
		if b.Custom[PlainName(spec.Name)] != nil && !slices.ContainsFunc(specs[i+1:], isSerializer) {
			b.serialized = true
		}
	}
	// Without a codec that turns cells into bytes, they are little-endian.
	if !b.serialized && b.cell.Variable() {
		return nil, fmt.Errorf(`codecs %q have none for cells of variable length, such as "vlen-utf8": %w`, b.p.Names, errors.ErrUnsupported)
	}
	return b.finish(), nil
}

func (b *builder) knows(s Spec) bool {
	name := PlainName(s.Name)
	_, compressor := compressors[name]
	return compressor || isSerializer(s) || name == "transpose" || name == "json2" || b.Custom[name] != nil || filters[name] != nil || checksums[name].sum != nil
}

func (b *builder) serializer(spec Spec) error {
	if b.serialized || isVariable(spec.Name) {
		return errPlace
	}
	b.serialized = true
	if spec.Name == "sharding_indexed" {
		return b.wholeShard(spec.Config)
	}
	if b.cell.Variable() {
		return errors.New("it cannot store cells of variable length")
	}
	switch endian := spec.Config["endian"]; {
	case endian == nil || jsonx.String(endian) == "little":
		return nil
	case jsonx.String(endian) != "big":
		return fmt.Errorf("%s is not a byte order", jsonx.Show(endian))
	}
	cell := b.cell
	if cell.Word() == 1 && cell.Kind != dtype.Record {
		return nil
	}
	if len(b.p.stages) == 0 {
		b.p.Type.Big = true
		return nil
	}
	return b.add(stage{name: "bytes", params: "big", decode: func(dst, src []byte) (int, error) {
		if len(src) > len(dst) {
			return 0, io.ErrShortBuffer
		}
		cell.Swap(dst[:copy(dst, src)/cell.Size*cell.Size])
		return len(src), nil
	}}, b.size)
}

// transpose adds a transposition that follows a filter, and so cannot be left to Order.
func (b *builder) transpose(config map[string]any) error {
	if b.serialized || !b.holdsCells() {
		return errPlace
	}
	order, err := parseOrder(config["order"], len(b.shape))
	if err != nil {
		return err
	}
	shape, size := b.shape, b.cell.Size
	b.shape = permute(shape, order)
	return b.add(stage{name: "transpose", params: fmt.Sprint(order), decode: func(dst, src []byte) (int, error) {
		Transpose(dst, src, shape, order, size)
		return len(src), nil
	}}, b.size)
}

func parseOrder(v any, rank int) ([]int, error) {
	order := make([]int, rank)
	// Drafts of Zarr v3 allowed "C" and "F".
	if s := jsonx.String(v); s == "C" || s == "F" {
		for i := range order {
			order[i] = i
		}
		if s == "F" {
			slices.Reverse(order)
		}
		return order, nil
	}
	ints, ok := jsonx.Ints(v)
	ok = ok && len(ints) == rank
	for i := 0; ok && i < rank; i++ {
		order[i], ok = int(ints[i]), 0 <= ints[i] && ints[i] < int64(rank) && !slices.Contains(ints[:i], ints[i])
	}
	if !ok {
		return nil, fmt.Errorf(`codec "transpose": %s is not an order of %d axes`, jsonx.Show(v), rank)
	}
	return order, nil
}
