// Package keys gives every flat, ordered Arrow type one of two forms that sort
// as its values do: a uint64 code or a byte string. It also compares the
// values of an Arrow array with such keys, in place.
package keys

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// ErrType means that a type has no order, or that a value does not suit a type.
var ErrType = errors.New("unsuitable type")

// A Key is a value that is not null. Its Type says which field holds it; the other is zero.
type Key struct {
	N uint64
	S string
}

// Compare orders two keys of one type.
func (k Key) Compare(o Key) int {
	if k.N != o.N {
		return cmp.Compare(k.N, o.N)
	}
	return strings.Compare(k.S, o.S)
}

// Clone returns a key that shares no memory with k.
func (k Key) Clone() Key { return Key{k.N, strings.Clone(k.S)} }

// A Side places a Cut beside its key.
type Side uint8

// The sides. A cut among codes is never After: it is Before the next code.
const (
	Before Side = iota
	After
	End // above every key
)

// A Cut is a place between keys.
type Cut struct {
	Key
	Side Side
}

// Compare orders two cuts of one type.
func (c Cut) Compare(o Cut) int {
	if c.Side != End && o.Side != End {
		if order := c.Key.Compare(o.Key); order != 0 {
			return order
		}
	}
	return cmp.Compare(c.Side, o.Side)
}

// Above reports whether k lies below the cut.
func (c Cut) Above(k Key) bool { return c.Side == End || k.Compare(c.Key) < int(c.Side) }

type class uint8

const (
	signed class = iota
	unsigned
	float
	boolean
	text
	wide // decimals of more than 8 bytes: big-endian with the sign bit flipped
)

const (
	// zero is the code of 0 for signed numbers and floats. A float's code is
	// zero plus or minus the bits of its magnitude, which makes -0 equal 0 and
	// puts NaN beyond the infinities.
	zero = 1 << 63

	maxScale = 1000    // of a decimal: far beyond use, yet cheap as a power of ten
	maxWidth = 1 << 30 // of a fixed-size binary
)

// A Type maps the values of one Arrow type to keys.
type Type struct {
	Arrow   arrow.DataType
	class   class
	decimal bool
	width   int // bytes of a value, if fixed
	// least and greatest are the codes of the extreme values.
	least, greatest uint64
}

// TypeOf returns the mapping for dt, or an error that wraps ErrType.
func TypeOf(dt arrow.DataType) (*Type, error) {
	if dt == nil {
		return nil, fmt.Errorf("%w: no Arrow type is given", ErrType)
	}
	t := &Type{Arrow: dt, decimal: arrow.IsDecimal(dt.ID())}
	if fixed, ok := dt.(arrow.FixedWidthDataType); ok && dt.ID() != arrow.DICTIONARY {
		t.width = fixed.BitWidth() / 8
	}
	if d, ok := dt.(arrow.DecimalType); ok && (d.GetScale() > maxScale || d.GetScale() < -maxScale) {
		return nil, fmt.Errorf("%w: the scale of %s is beyond ±%d", ErrType, dt, maxScale)
	}
	switch dt.ID() {
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.INT64, arrow.DECIMAL32, arrow.DECIMAL64,
		arrow.DATE32, arrow.DATE64, arrow.TIME32, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION, arrow.INTERVAL_MONTHS:
		half := uint64(1) << (8*t.width - 1)
		t.class, t.least, t.greatest = signed, zero-half, zero+half-1
	case arrow.UINT8, arrow.UINT16, arrow.UINT32, arrow.UINT64:
		t.class, t.greatest = unsigned, math.MaxUint64>>(64-8*t.width)
	case arrow.FLOAT16:
		t.class, t.least, t.greatest = float, zero-halfInfinity, zero+halfInfinity
	case arrow.FLOAT32:
		t.class, t.least, t.greatest = float, codeOf(float32(math.Inf(-1))), codeOf(float32(math.Inf(1)))
	case arrow.FLOAT64:
		t.class, t.least, t.greatest = float, codeOf(math.Inf(-1)), codeOf(math.Inf(1))
	case arrow.BOOL:
		t.class, t.greatest = boolean, 1
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW, arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW:
		t.class = text
	case arrow.FIXED_SIZE_BINARY:
		if t.width < 1 || t.width > maxWidth {
			return nil, fmt.Errorf("%w: the width of %s is not between 1 and %d", ErrType, dt, maxWidth)
		}
		t.class = text
	case arrow.DECIMAL128, arrow.DECIMAL256:
		t.class = wide
	default:
		return nil, fmt.Errorf("%w: cannot index %s: only flat types whose values have an order", ErrType, dt)
	}
	return t, nil
}

// IsText reports whether keys are in Key.S.
func (t *Type) IsText() bool { return t.class >= text }

// Holds reports whether k is the key of a value of this type. The code of NaN is not.
func (t *Type) Holds(k Key) bool {
	if t.IsText() {
		return t.width == 0 || len(k.S) == t.width
	}
	return t.least <= k.N && k.N <= t.greatest
}

// Start returns the cut below every key.
func (t *Type) Start() Cut { return Cut{Key: Key{N: t.least}} }
