// Package cf turns stored values into what they mean under the CF conventions:
// nulls, unsigned and packed numbers, times and durations.
//
// A value passes through up to four forms, each step working in place:
//
//	stored -Load-> loaded -Unpack-> key -Present-> output
//
// Loaded values have their nulls, and times are ticks of a [calendar.Clock], but
// packed numbers are still packed, so a filter can test them cheaply. Keys are
// what axes, indexes and aggregates work on. Output is what the user sees.
package cf

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/zarr"
)

// A Variable is all that gives the values of an array their meaning.
type Variable struct {
	Type  zarr.DataType
	Attrs map[string]any
	// Owner holds the attributes of the array whose bounds this one is, or is nil.
	Owner map[string]any
	// Fill is one stored cell or text, set only where the array's fill_value also means missing.
	// On text and on a coordinate it masks nothing if it is zero, "0" or empty: those are writers' defaults.
	Fill []byte
	// IsCoordinate says that the array is the coordinate of a dimension.
	IsCoordinate bool
	// BFloat16 says that the float32s of Type are stored as bfloat16s.
	BFloat16 bool
	// Raw turns CF decoding off. NaN is then a value, though NaT is still null.
	Raw bool
}

// A Decoder decodes the values of one variable. It is immutable, and safe for concurrent use.
type Decoder struct {
	// Stored, Loaded and Key are the layouts of those forms.
	Stored, Loaded, Key vec.Kind
	// LoadedType, KeyType and Type are the Arrow types of the loaded, key and output forms.
	LoadedType, KeyType, Type arrow.DataType
	// Packed says that a key is float64(loaded)*Scale + Offset. It is false for
	// times and durations, which Load unpacks.
	Packed        bool
	Scale, Offset float64
	// IsTime says that keys are ticks of Clock. It is false for durations.
	IsTime bool
	Clock  calendar.Clock
	// HidesZeros says that Variable.Fill makes 0 missing, and no attribute does.
	HidesZeros bool
	// Undecoded says why units that look like a time's or a duration's were left as numbers, or is empty.
	Undecoded string

	attrs    attributes
	raw      bool
	bfloat16 bool
	number   vec.Kind // Stored after _Unsigned and the widening of float16
	missing  missing
	scaled   bool       // scale_factor or add_offset applies
	ticks    *tickScale // for times and durations
	leaps    bool       // the stored times count leap seconds
	rawFill  any        // Variable.Fill as a JSON number, if a raw decoder leaves it unmasked
	used     []string   // attributes that no longer describe the output
}

// NewDecoder returns the decoder of v. It is an error if v's type has no Arrow
// equivalent, or if its attributes would make the values a guess.
func NewDecoder(v Variable) (*Decoder, error) {
	stored, storedType, err := layoutOf(v.Type)
	if err != nil {
		return nil, err
	}
	d := &Decoder{Stored: stored, number: stored, Scale: 1, attrs: v.Attrs, raw: v.Raw, bfloat16: v.BFloat16}
	if stored == vec.Float16 {
		d.number = vec.Float32
	}
	if !v.Raw {
		d.attrs = d.attrs.inherit(v.Owner)
	}
	switch kind := v.Type.Kind; {
	case kind == zarr.DateTime || kind == zarr.TimeDelta:
		err = d.readNumPyTime(v.Type)
	case v.Raw:
	case kind == zarr.String:
		d.used = append(d.used, "_Encoding")
	case kind == zarr.Int || kind == zarr.Uint || kind == zarr.Float:
		err = d.readNumber()
	case kind == zarr.Complex:
		if err = d.readPacking(); err == nil && (d.Scale != 1 || d.Offset != 0) {
			err = fmt.Errorf("scale_factor and add_offset are not supported on %v values", v.Type)
		}
		d.scaled = false
	}
	if err == nil {
		err = d.readMissing(v)
	}
	if err != nil {
		return nil, err
	}
	d.setTypes(storedType)
	d.rawFill = d.unmaskedFill(v)
	return d, nil
}

func (d *Decoder) readNumber() error {
	if err := d.readUnsigned(); err != nil {
		return err
	}
	if err := d.readPacking(); err != nil {
		return err
	}
	d.readTime()
	return nil
}

func (d *Decoder) readUnsigned() error {
	value, ok := d.attrs.get("_Unsigned")
	if !ok || !isInteger(d.Stored) {
		return nil
	}
	unsigned, ok := asBool(value)
	if !ok {
		return badAttribute("_Unsigned", value, "true or false")
	}
	d.number = integerKind(d.Stored.Width(), unsigned)
	d.used = append(d.used, "_Unsigned")
	return nil
}

func (d *Decoder) readPacking() error {
	for _, field := range [...]struct {
		name string
		into *float64
	}{{"scale_factor", &d.Scale}, {"add_offset", &d.Offset}} {
		value, ok := d.attrs.get(field.name)
		if !ok {
			continue
		}
		n, ok := asNumber(value)
		if !ok || !isFinite(n.Float64()) {
			return badAttribute(field.name, value, "one finite number")
		}
		*field.into, d.scaled = n.Float64(), true
		d.used = append(d.used, field.name)
	}
	return nil
}

// setTypes derives the three forms from what has been read.
func (d *Decoder) setTypes(stored arrow.DataType) {
	d.Loaded, d.LoadedType = d.number, stored
	switch {
	case d.IsTime:
		d.Loaded, d.LoadedType = vec.Int64, &arrow.TimestampType{Unit: d.ticks.unit}
	case d.ticks != nil:
		d.Loaded, d.LoadedType = vec.Int64, &arrow.DurationType{Unit: d.ticks.unit}
	case d.Stored == vec.Int8 && !d.raw && !d.scaled && d.attrs.text("dtype") == "bool":
		// This is how xarray stores bools in formats that it takes to have none.
		d.Loaded, d.LoadedType = vec.Bool, arrow.FixedWidthTypes.Boolean
		d.used = append(d.used, "dtype")
	case d.number != d.Stored:
		d.LoadedType = arrowTypes[d.number]
	}
	d.Key, d.KeyType = d.Loaded, d.LoadedType
	if d.Packed = d.scaled && d.ticks == nil; d.Packed {
		d.Key, d.KeyType = vec.Float64, arrow.PrimitiveTypes.Float64
	}
	d.Type = d.KeyType
	if d.isTextTime() {
		d.Type = arrow.BinaryTypes.String
	}
}

// Signature returns a text that differs between two decoders whenever the same stored values could give different keys.
// Indexes store its hash, so it must not change.
func (d *Decoder) Signature() string {
	var b strings.Builder
	fmt.Fprintf(&b, "stored=%d number=%d key=%v raw=%t missing=%x%q", d.Stored, d.number, d.KeyType, d.raw, d.missing.cells, d.missing.texts)
	if d.scaled {
		fmt.Fprintf(&b, " scale=%x offset=%x", d.Scale, d.Offset)
	}
	if s := d.ticks; s != nil {
		fmt.Fprintf(&b, " step=%v/%d months=%d epoch=%v", s.step, s.divisor, s.months, s.epoch)
	}
	if d.IsTime {
		fmt.Fprintf(&b, " calendar=%v", d.Clock.Calendar)
	}
	if d.leaps {
		fmt.Fprintf(&b, " leaps=%d", len(leapMidnights))
	}
	return b.String()
}
