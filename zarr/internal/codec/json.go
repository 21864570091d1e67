package codec

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

func (e Env) isJSON(s Spec) bool { return PlainName(s.Name) == "json2" && e.Custom["json2"] == nil }

// json adds json2, which stores the cells as nested lists, followed by their
// type and shape. It decodes to the form of vlen-utf8. If flat is set, one list of all cells will do too.
func (b *builder) json(config map[string]any, flat bool) error {
	encoding, err := dtype.ParseEncoding(jsonx.String(config["encoding"]))
	if err != nil {
		return fmt.Errorf(`codec "json2": %w`, err)
	}
	cells, want := int64(b.p.Cells), make([]int64, len(b.shape))
	for i, n := range b.shape {
		want[i] = int64(n)
	}
	fill := jsonx.Canonical(b.Fill)
	return b.add(stage{name: "json2", params: fmt.Sprint(encoding), decode: func(dst, src []byte) (_ int, err error) {
		if encoding != nil {
			if src, err = encoding.AppendText(nil, src); err != nil {
				return 0, err
			}
		}
		v, err := jsonx.Parse(src, len(want)+2)
		if err != nil {
			return 0, err
		}
		items := jsonx.List(v)
		if len(items) < 2 {
			return 0, fmt.Errorf("%s does not end in a type and a shape", jsonx.Show(v))
		}
		shape, ok := jsonx.Ints(items[len(items)-1])
		if !ok || !slices.Equal(shape, want) && (!flat || !slices.Equal(shape, []int64{cells})) {
			return 0, fmt.Errorf("it has the shape %s, where %v is expected", jsonx.Show(items[len(items)-1]), want)
		}
		if len(shape) == 0 {
			shape = []int64{1}
		}
		out, err := appendCells(binary.LittleEndian.AppendUint32(dst[:0], uint32(cells)), items[:len(items)-2], shape, fill)
		if err == nil && len(out) > len(dst) {
			return 0, io.ErrShortBuffer
		}
		return len(out), err
	}}, Extent{Max: b.Limit})
}

// appendCells takes text, null, and the fill value, which stands in the cells that were never written.
func appendCells(out []byte, v any, shape []int64, fill string) (_ []byte, err error) {
	if len(shape) == 0 {
		text, isText := v.(string)
		if !isText && v != nil {
			digits, err := dtype.Type{Kind: dtype.VarText}.Fill(v, false)
			if err != nil || jsonx.Canonical(v) != fill {
				return nil, fmt.Errorf("it holds %s, but only text can be read", jsonx.Show(v))
			}
			text = string(digits)
		}
		return append(binary.LittleEndian.AppendUint32(out, uint32(len(text))), text...), nil
	}
	items := jsonx.List(v)
	if int64(len(items)) != shape[0] {
		return nil, fmt.Errorf("it holds %s, where a list of %d is expected", jsonx.Show(v), shape[0])
	}
	for _, item := range items {
		if out, err = appendCells(out, item, shape[1:], fill); err != nil {
			return nil, err
		}
	}
	return out, nil
}
