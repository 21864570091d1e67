package zarr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr/internal/codec"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

func (h *hierarchy) newArray(path string, doc *document, cat *catalog, parent *Group) (a *Array, err error) {
	if doc.err != nil {
		return nil, doc.err
	}
	a = &Array{h: h, path: path, format: doc.format, attrs: doc.attrs, cat: cat, parent: parent, seen: new(observations)}
	if a.shape, err = h.parseLengths("shape", doc.meta["shape"]); err != nil {
		return nil, err
	}
	env := codec.Env{Limit: int(h.limits.ChunkBytes), Custom: h.codecs, Absent: a.absentValue, Fill: doc.meta["fill_value"], NCZarr: doc.nczarr() != nil}
	var opened atomic.Bool // a rectilinear grid builds more pipelines later
	defer opened.Store(true)
	env.Warn = func(text string) {
		if !opened.Load() {
			a.warnings = append(a.warnings, text)
		}
	}
	if doc.format == 2 {
		err = a.parseV2(doc, env)
	} else {
		err = a.parseV3(doc.meta, env)
	}
	if err != nil {
		return nil, err
	}
	a.inner = a.outer.Innermost()

	fill := doc.meta["fill_value"]
	if list := jsonx.List(fill); len(list) == 1 && list[0] == nil {
		fill = nil
	}
	// netCDF-C writes the fill value of characters as it is, where others use base64.
	a.fill, a.fillErr = a.inner.Type.Fill(fill, env.NCZarr)
	a.fillSet = fill != nil && a.fillErr == nil

	if a.dims, err = doc.dims(len(a.shape)); err != nil {
		return nil, err
	}
	if a.dims == nil {
		a.dims = parent.axesOf(path, len(a.shape))
	}
	return a, nil
}

func (h *hierarchy) parseLengths(what string, v any) ([]int64, error) {
	if n, ok := jsonx.Int(v); ok { // R unwraps a list of one
		v = []any{fmt.Sprint(n)}
	}
	if rank := len(jsonx.List(v)); rank > h.limits.Rank {
		return nil, fmt.Errorf("%s has %d dimensions, which is %w of %d", what, rank, ErrTooLarge, h.limits.Rank)
	}
	lengths, ok := jsonx.Ints(v)
	if !ok {
		if slices.ContainsFunc(jsonx.List(v), func(item any) bool { f, _ := jsonx.Float(item); return f > maxCells }) {
			return nil, fmt.Errorf("%s %s is %w of %d cells", what, jsonx.Show(v), ErrTooLarge, int64(maxCells))
		}
		return nil, fmt.Errorf("%s %s is not a list of whole numbers", what, jsonx.Show(v))
	}
	if err := checkShape(lengths); err != nil {
		return nil, fmt.Errorf("%s%w", strings.TrimSuffix(what, "shape"), err)
	}
	return lengths, nil
}

func (a *Array) parseChunkShape(v any) ([]int, error) {
	lengths, err := a.h.parseLengths("chunk shape", v)
	if err != nil {
		return nil, err
	}
	if len(lengths) != len(a.shape) {
		return nil, fmt.Errorf("chunk shape %v does not suit shape %v", lengths, a.shape)
	}
	for i, n := range lengths {
		switch {
		case n == 0 && a.shape[i] == 0:
			lengths[i] = 1 // zarr-python copies the shape of an empty array
		case n == 0 || n > math.MaxInt:
			return nil, fmt.Errorf("chunk shape %v has a length of %d", lengths, n)
		}
	}
	return convertInts[int](lengths), nil
}

func (a *Array) parseV2(doc *document, env codec.Env) error {
	meta := doc.meta
	t, err := dtype.ParseNumPy(meta["dtype"])
	if err != nil {
		return err
	}
	chunks, err := a.parseChunkShape(meta["chunks"])
	if err != nil {
		return err
	}
	if len(a.shape) == 1 && a.shape[0] == 1 && chunks[0] == 1 && doc.isNetCDFScalar() {
		a.shape, chunks = a.shape[:0], chunks[:0]
	}
	order := strings.ToUpper(jsonx.String(meta["order"]))
	if order != "C" && order != "F" && meta["order"] != nil {
		return fmt.Errorf(`order %s is neither "C" nor "F"`, jsonx.Show(meta["order"]))
	}
	if a.keys.separator, err = parseSeparator(meta["dimension_separator"], '.'); err != nil {
		return err
	}
	a.keys.maybeNested = meta["dimension_separator"] == nil && len(a.shape) > 1

	var specs []codec.Spec
	for _, v := range []any{meta["filters"], meta["compressor"]} {
		list, isList := v.([]any)
		if !isList {
			list = []any{v}
		}
		for _, item := range list {
			config := jsonx.Object(item)
			switch id := jsonx.String(config["id"]); {
			case id != "":
				specs = append(specs, codec.Spec{Name: id, Config: config})
			case item != nil && (config == nil || len(config) > 0):
				return fmt.Errorf("codec %s has no id", jsonx.Show(item))
			}
		}
	}
	a.outer, err = codec.BuildV2(env, t, chunks, order == "F", specs)
	return err
}

func (a *Array) parseV3(meta map[string]any, env codec.Env) error {
	t, err := dtype.ParseV3(meta["data_type"])
	if err != nil {
		return err
	}
	var chunks []int
	switch name, config := jsonx.Extension(meta["chunk_grid"]); name {
	case "regular":
		chunks, err = a.parseChunkShape(config["chunk_shape"])
	case "rectilinear":
		a.grid, err = parseRectilinear(config, len(a.shape))
	default:
		err = fmt.Errorf("chunk grid %q: %w", name, errors.ErrUnsupported)
	}
	if err != nil {
		return err
	}
	switch name, config := jsonx.Extension(meta["chunk_key_encoding"]); name {
	case "default":
		a.keys.prefixed = true
		a.keys.separator, err = parseSeparator(config["separator"], '/')
	case "v2":
		a.keys.separator, err = parseSeparator(config["separator"], '.')
	default:
		err = fmt.Errorf("chunk key encoding %q: %w", name, errors.ErrUnsupported)
	}
	if err != nil {
		return err
	}
	specs, err := codec.ParseV3(meta["codecs"])
	if err != nil {
		return err
	}
	if a.grid != nil {
		a.grid.build = func(shape []int) (*codec.Pipeline, error) { return codec.BuildV3(env, t, shape, specs) }
		return a.fitGrid()
	}
	a.outer, err = codec.BuildV3(env, t, chunks, specs)
	return err
}

func parseSeparator(v any, standard byte) (byte, error) {
	switch s := jsonx.String(v); {
	case v == nil:
		return standard, nil
	case s == "." || s == "/":
		return s[0], nil
	}
	return 0, fmt.Errorf(`the separator %s of chunk keys is neither "." nor "/"`, jsonx.Show(v))
}
