package dtype

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/kernel"
)

// A Layout lists the fields of a record in the stored order, with nested
// records flattened and padding left out.
type Layout struct {
	Fields []Field

	size      int
	nameBytes int
}

// A Field is a part of each cell.
type Field struct {
	// Name joins the names of nested records with dots.
	Name   string
	Offset int
	// Type has the byte order that the field has once [Type.Swap] has been applied to a big-endian record.
	Type Type
	// Err says why the field cannot be read. Then only the Size of Type is set.
	Err error

	in   *Field // the nested record that holds it
	last string // its own name within that
}

// maxNameBytes bounds the flattened names, each of which repeats those of the records around it.
const maxNameBytes = 16 << 20

var errRecordSize = fmt.Errorf("a record is %w of %d bytes", byterange.ErrTooLarge, math.MaxInt32)

func parseRecord(fields []any, parse func(*Layout, *Field, []any) error) (Type, error) {
	l := new(Layout)
	if err := parse(l, nil, fields); err != nil {
		return Type{}, fmt.Errorf("structured data type: %w", err)
	}
	if len(l.Fields) == 0 {
		return Type{}, errors.New("the structured data type has no fields")
	}
	uses := map[string]int{}
	for _, f := range l.Fields {
		uses[f.Name]++
	}
	for i, f := range l.Fields {
		if uses[f.Name] > 1 {
			l.Fields[i].Err = errors.New("several fields have this name")
		}
	}
	return Type{Kind: Record, Size: l.size, Layout: l}, nil
}

// start returns a field that begins where the last one ends.
func (l *Layout) start(in *Field, name string) (*Field, error) {
	f := &Field{Name: name, Offset: l.size, in: in, last: name}
	if in != nil {
		f.Name = in.Name + "." + name
	}
	if l.nameBytes += len(f.Name); l.nameBytes > maxNameBytes {
		return nil, fmt.Errorf("the names of the fields are %w of %d bytes", byterange.ErrTooLarge, maxNameBytes)
	}
	return f, nil
}

// add appends a field of count items, or padding if it has no name.
func (l *Layout) add(f *Field, count int) error {
	switch {
	case f.Type.Variable():
		return fmt.Errorf("field %q has no fixed length: %w", f.Name, errors.ErrUnsupported)
	case count > 0 && f.Type.Size > (math.MaxInt32-f.Offset)/count:
		return errRecordSize
	case f.Err != nil:
		f.Type = Type{Kind: Raw, Size: f.Type.Size * count}
	case f.Type.Size == 0:
		f.Err = errors.New("it has a length of 0 bytes")
	}
	if l.size = f.Offset + f.Type.Size; f.last != "" {
		l.Fields = append(l.Fields, *f)
	}
	return nil
}

// parseNumPy reads NumPy's list of [name, type] and [name, type, shape].
func (l *Layout) parseNumPy(in *Field, fields []any) error {
	for i, item := range fields {
		parts := jsonx.List(item)
		if len(parts) != 2 && len(parts) != 3 {
			return fmt.Errorf("%s is not a field", jsonx.Show(item))
		}
		name := jsonx.String(parts[0])
		if titled := jsonx.List(parts[0]); len(titled) == 2 {
			name = jsonx.String(titled[1])
		}
		if name == "" && !strings.Contains(jsonx.String(parts[1]), "V") {
			name = "f" + strconv.Itoa(i) // as in NumPy; only raw bytes are padding
		}
		f, err := l.start(in, name)
		if err != nil {
			return err
		}
		count, shaped, err := itemsOf(parts[2:])
		if err != nil {
			return err
		}
		if nested := jsonx.List(parts[1]); nested != nil {
			before := len(l.Fields)
			if err := l.parseNumPy(f, nested); err != nil {
				return err
			}
			if !shaped {
				continue
			}
			l.Fields, f.Type = l.Fields[:before], Type{Kind: Raw, Size: l.size - f.Offset}
		} else if f.Type, f.Err = ParseNumPy(parts[1]); f.Err != nil {
			if f.Type.Size = unreadSize(jsonx.String(parts[1])); f.Type.Size == 0 {
				return f.Err
			}
		}
		if shaped {
			f.Err = fmt.Errorf("a field with the shape %s: %w", jsonx.Show(parts[2]), errors.ErrUnsupported)
		}
		if err := l.add(f, count); err != nil {
			return err
		}
	}
	return nil
}

// itemsOf returns the number of items in a field, from what follows its type.
func itemsOf(rest []any) (count int, shaped bool, err error) {
	if len(rest) == 0 {
		return 1, false, nil
	}
	if list := jsonx.List(rest[0]); list != nil {
		rest = list
	}
	shape, ok := jsonx.Ints(rest)
	if !ok || slices.ContainsFunc(shape, func(n int64) bool { return n < 0 }) {
		return 0, false, fmt.Errorf("%s is not the shape of a field", jsonx.Show(rest))
	}
	count = 1
	for _, n := range shape {
		if n > math.MaxInt32/int64(max(count, 1)) {
			return 0, false, errRecordSize
		}
		count *= int(n)
	}
	return count, len(shape) > 0, nil
}

// parseV3 reads the fields of a struct: objects, or the pairs of the older "structured".
func (l *Layout) parseV3(in *Field, fields []any) error {
	for _, item := range fields {
		name, dataType := jsonx.String(jsonx.Object(item)["name"]), jsonx.Object(item)["data_type"]
		if pair := jsonx.List(item); len(pair) == 2 {
			name, dataType = jsonx.String(pair[0]), pair[1]
		}
		if name == "" {
			return fmt.Errorf("%s is not a field with a name", jsonx.Show(item))
		}
		f, err := l.start(in, name)
		if err != nil {
			return err
		}
		kind, config := jsonx.Extension(dataType)
		if isStruct(kind) {
			err = l.parseV3(f, jsonx.List(config["fields"]))
		} else {
			if f.Type, f.Err = ParseV3(dataType); f.Err != nil {
				if f.Type.Size = unreadSize(kind); f.Type.Size == 0 {
					return f.Err
				}
			}
			err = l.add(f, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isStruct(name string) bool { return name == "struct" || name == "structured" }

// unreadSize returns the length of a type that is known but not read, or else 0.
func unreadSize(name string) int {
	switch name = strings.TrimLeft(name, "<>|=!"); name {
	case "int2", "uint2", "int4", "uint4":
		return 1
	case "complex_float16", "complex_bfloat16":
		return 4
	case "M8", "m8", "numpy.datetime64", "numpy.timedelta64":
		return 8
	case "f12", "f16", "c24", "c32":
		size, _ := strconv.Atoi(name[1:])
		return size
	}
	switch family, _, _ := strings.Cut(name, "_e"); family {
	case "float4", "float6", "float8":
		return 1
	case "complex_float8":
		return 2
	}
	return 0
}

// Swap reverses the byte order of cells: of each field, if they are records.
func (t Type) Swap(cells []byte) {
	if t.Layout == nil {
		if word := t.Word(); word > 1 {
			kernel.SwapBytes(cells, word)
		}
		return
	}
	for _, f := range t.Layout.Fields {
		word := f.Type.Word()
		for at := f.Offset; word > 1 && at < len(cells); at += t.Size {
			for i := at; i < at+f.Type.Size; i += word {
				slices.Reverse(cells[i : i+word])
			}
		}
	}
}

// recordFill reads the stored bytes in base64, or an object with a value for each field.
func (t Type) recordFill(v any) ([]byte, bool) {
	if jsonx.Object(v) == nil {
		cell, ok := bytesFill(v)
		if t.Big && len(cell) == t.Size {
			t.Swap(cell)
		}
		return cell, ok && (len(cell) == 0 || len(cell) == t.Size)
	}
	cell := make([]byte, t.Size)
	for _, f := range t.Layout.Fields {
		if f.Err != nil {
			continue
		}
		value := f.lookUp(v)
		part, err := f.Type.Fill(value, false)
		if value == nil || err != nil {
			return nil, false
		}
		if copy(cell[f.Offset:], part); f.Type.Big {
			f.Type.Swap(cell[f.Offset:][:f.Type.Size])
		}
	}
	return cell, true
}

func (f *Field) lookUp(v any) any {
	if f.in != nil {
		v = f.in.lookUp(v)
	}
	return jsonx.Object(v)[f.last]
}
