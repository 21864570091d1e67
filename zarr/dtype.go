package zarr

import "strconv"

// Kind is the family of a [DataType].
type Kind uint8

// The kinds of cell. The zero Kind is none of them.
const (
	Bool      Kind = iota + 1 // one byte, 0 or 1
	Int                       // signed, of 1, 2, 4 or 8 bytes
	Uint                      // unsigned, of 1, 2, 4 or 8 bytes
	Float                     // IEEE 754, of 2, 4 or 8 bytes; a bfloat16 is read as one of 4
	Complex                   // two floats, the real part first, of 8 or 16 bytes together
	String                    // valid UTF-8, stored with variable length or as NumPy's U or S
	Bytes                     // any bytes, stored with variable length or as raw bits
	DateTime                  // int64 steps since 1970-01-01; the least int64 is "not a time"
	TimeDelta                 // int64 steps; the least int64 is "not a time"
	Record                    // named fields, which are read one at a time: see [Array.Fields]
)

var kindNames = [...]string{
	Bool: "bool", Int: "int", Uint: "uint", Float: "float", Complex: "complex",
	String: "string", Bytes: "bytes", DateTime: "datetime64", TimeDelta: "timedelta64", Record: "record",
}

// String returns a name such as "float".
func (k Kind) String() string {
	if k == 0 || int(k) >= len(kindNames) {
		return "Kind(" + strconv.Itoa(int(k)) + ")"
	}
	return kindNames[k]
}

// A DataType describes the cells of an array as they are read, whatever their
// stored byte order or text encoding.
type DataType struct {
	Kind Kind
	// Size is the length in bytes of a cell from [Chunk.Read]. It is 0 for
	// String, Bytes and Record.
	Size int
	// Unit and Scale give the step of a DateTime or TimeDelta as NumPy does:
	// Scale, which is at least 1, times one of "Y", "M", "W", "D", "h", "m",
	// "s", "ms", "us", "ns", "ps", "fs" and "as". Other kinds leave them zero.
	Unit  string
	Scale int64
}

// String returns a name such as "float32", "string" or "datetime64[10ms]".
func (t DataType) String() string {
	switch t.Kind {
	case Int, Uint, Float, Complex:
		return t.Kind.String() + strconv.Itoa(8*t.Size)
	case DateTime, TimeDelta:
		if t.Scale > 1 {
			return t.Kind.String() + "[" + strconv.FormatInt(t.Scale, 10) + t.Unit + "]"
		}
		return t.Kind.String() + "[" + t.Unit + "]"
	default:
		return t.Kind.String()
	}
}
