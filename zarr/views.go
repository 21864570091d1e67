package zarr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// cellType returns the stored type of what the array gives: of the field, if it is a view of one.
func (a *Array) cellType() dtype.Type {
	if a.field != nil {
		return a.field.Type
	}
	return a.inner.Type
}

// StoredType tells apart the types that [Array.DataType] does not. It returns the
// name that Zarr v3 has for the stored cells, in either format, and their length
// in bytes, or 0 if it varies. NumPy's S is "null_terminated_bytes", U is
// "fixed_length_utf32" and V is "raw_bytes"; "bfloat16" reads as float32.
func (a *Array) StoredType() (name string, size int) { return a.cellType().Name(), a.cellType().Size }

// Fields returns the fields of an array of kind [Record] in their stored order,
// and nil for any other array. Those of a nested record are named "outer.inner",
// and padding is left out.
//
// Each is an array with a type, a fill value and a signature of its own, and with the
// path, shape, chunks and attributes of a. One that cannot be read has Err set instead.
func (a *Array) Fields() []Node {
	layout := a.cellType().Layout
	if layout == nil {
		return nil
	}
	nodes := make([]Node, len(layout.Fields))
	for i := range nodes {
		f := &layout.Fields[i]
		nodes[i].Name = f.Name
		nodes[i].Array, nodes[i].Err = a.withField(f)
	}
	return nodes
}

// Field returns one of [Array.Fields]. If there is no such field, the error wraps [ErrNotFound].
func (a *Array) Field(name string) (*Array, error) {
	if layout := a.cellType().Layout; layout != nil {
		if i := slices.IndexFunc(layout.Fields, func(f dtype.Field) bool { return f.Name == name }); i >= 0 {
			return a.withField(&layout.Fields[i])
		}
	}
	return nil, alsoError{a.fail(fmt.Errorf("there is no field %q", name)), ErrNotFound}
}

func (a *Array) withField(f *dtype.Field) (*Array, error) {
	view := *a
	if view.field = f; f.Err != nil {
		return nil, view.fail(f.Err)
	}
	return &view, nil
}

// WithEncoding returns the same array with its "null_terminated_bytes" read in
// an encoding, such as the attribute _Encoding names: "cp1252", "latin-1" or
// "shift_jis", as Python, IANA or HTML spell it. Bytes that the encoding does not
// define become U+FFFD. An unknown name gives an error that wraps errors.ErrUnsupported.
//
// With "", UTF-8 or ASCII, a cell is read as it is by default: as UTF-8 if it is
// valid as that, and otherwise as Latin-1. An array of another type is returned as it is.
func (a *Array) WithEncoding(name string) (*Array, error) {
	if a.cellType().Kind != dtype.Chars {
		return a, nil
	}
	encoding, err := dtype.ParseEncoding(name)
	if err != nil {
		return nil, a.fail(err)
	}
	view := *a
	view.encoding = encoding
	return &view, nil
}

// CharCodes returns an array of single characters (NumPy's S1) as an array of
// uint8, and nil for any other. A character may take several cells, so a
// caller that joins them does so first and then calls [Array.AppendText] on a.
func (a *Array) CharCodes() *Array {
	if t := a.cellType(); t.Kind != dtype.Chars || t.Size != 1 {
		return nil
	}
	view, field := *a, *cmp.Or(a.field, new(dtype.Field))
	field.Type = dtype.Type{Kind: dtype.Uint, Size: 1}
	view.field, view.encoding = &field, nil
	return &view
}

// AppendText appends to dst the UTF-8 that [Chunk.ReadStrings] would give for a
// cell with these stored bytes. For "null_terminated_bytes" they may be of any length.
func (a *Array) AppendText(dst, stored []byte) ([]byte, error) {
	if a.encoding != nil {
		return a.encoding.AppendText(dst, stored)
	}
	return a.cellType().AppendText(dst, stored)
}

// viewSignature is what a field and an encoding add to the signature.
func (a *Array) viewSignature() (s string) {
	if a.field != nil {
		s = fmt.Sprintf(" field(%d %v)", a.field.Offset, a.field.Type)
	} else if layout := a.inner.Type.Layout; layout != nil {
		var fields []byte
		for _, f := range layout.Fields {
			fields = fmt.Appendf(fields, " field(%q %d %v)", f.Name, f.Offset, f.Type)
		}
		s = string(fields)
	}
	if a.encoding != nil {
		s += fmt.Sprintf(" encoding(%v)", a.encoding)
	}
	return s
}
