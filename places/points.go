package places

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/place"
)

// MaxRows is the most points or regions that there may be.
const MaxRows = place.MaxRows

// Points are a table of places. The zero value stands for no table at all, which differs from one with no rows.
type Points place.Points

// A Column is one column of [Points].
type Column struct {
	Name string
	// Values is a slice of bools, numbers, strings, time.Time or time.Duration, in which NaN and the zero time
	// are missing. It may also be a []any, typed as the properties of a [Region] are.
	// Strings can locate too: they are read as the cells of CSV are, and times in the store's calendar.
	Values any
}

// NewPoints copies columns, which must have one length and distinct names.
func NewPoints(columns ...Column) (Points, error) {
	if len(columns) == 0 {
		return Points{}, errors.New("points need a column")
	}
	copied := make([]place.Column, len(columns))
	for i, c := range columns {
		var err error
		if copied[i], err = place.FromSlice(c.Name, c.Values); err != nil {
			return Points{}, err
		}
	}
	return pointsOf(place.NewTable(copied[0].Values.Len, copied))
}

// PointsFromArrow copies the rows of one or more batches that have one schema. Times with a zone become UTC,
// dates their midnight, decimals numbers, and dictionaries their values. A type that [Column] lacks becomes text.
func PointsFromArrow(batches ...arrow.RecordBatch) (Points, error) {
	return pointsOf(place.FromBatches(batches))
}

// ReadCSV reads a header and a row for each point, in UTF-8, or UTF-16 with a byte order mark.
//
// Fields may be parted by commas, semicolons, tabs or bars, and are trimmed. Blank rows, and a title above the header,
// are passed over. A row may have up to 1 MiB. A column is int64, float64 (with either decimal mark) or a timestamp if
// all its cells are, and otherwise text, as it is if a cell has a leading zero. Latitudes and longitudes may have a
// compass point, or minutes and seconds.
//
// Only a store tells which columns locate, so a coordinate that cannot be read is an error of the query,
// which names its line and column.
func ReadCSV(r io.Reader) (Points, error) { return pointsOf(place.ReadCSV(r)) }

func pointsOf(t *place.Table, err error) (Points, error) {
	if err != nil {
		return Points{}, err
	}
	return Points(place.NewPoints(t)), nil
}

func (p Points) table() *place.Table { return place.Points(p).Table() }

// IsZero reports whether p is the zero Points.
func (p Points) IsZero() bool { return p.table() == nil }

// Len returns the number of points.
func (p Points) Len() int {
	if p.IsZero() {
		return 0
	}
	return p.table().Len
}

// Names returns the names of the columns, in order.
func (p Points) Names() []string { return p.table().Names() }

// Row returns the values of point i by name, with nil for those that are missing. It is nil if there is no such point.
func (p Points) Row(i int) map[string]any { return p.table().Row(i) }

// MarshalJSON writes the columns with their types, or null for the zero Points.
func (p Points) MarshalJSON() ([]byte, error) { return json.Marshal(p.table()) }

// UnmarshalJSON reads what [Points.MarshalJSON] writes.
func (p *Points) UnmarshalJSON(data []byte) error {
	var t *place.Table
	err := json.Unmarshal(data, &t)
	if err == nil {
		*p = Points(place.NewPoints(t))
	}
	return err
}
