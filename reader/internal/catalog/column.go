package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// A Column is one array of a group. It must not be changed.
type Column struct {
	Name  string
	Array *zarr.Array
	Err   error // why it cannot be read; if set, only Name is

	Dims  []string
	Shape []int64
	// Local says that its chunks come without a wait, so that asking for many at once gains nothing.
	Local bool
	// Grid and Decoder are set by [Schema.Prepare].
	Grid    *region.Grid
	Decoder *cf.Decoder

	// unnamed is set if a dimension's name is made up. Such an array lines up only with its like.
	unnamed bool

	raw       bool
	once      sync.Once
	decodeErr error
}

func (cat *Catalog) newColumn(name string, array *zarr.Array, err error) *Column {
	if shape, pinned := cat.options.Shapes[name]; pinned && err == nil {
		array, err = pinShape(array, shape)
	} else if cat.options.Shapes != nil && err == nil {
		err = fmt.Errorf("array %q is not among the shapes that were given", name)
	}
	if err == nil && array.DataType().Kind == zarr.Record {
		err = fmt.Errorf("array %q has records: %w", name, errors.ErrUnsupported)
	}
	if err != nil {
		return &Column{Name: name, Err: err}
	}
	col := &Column{Name: name, Array: array, Shape: array.Shape(), Local: cat.options.Local, raw: cat.options.Raw}
	given := array.Dims()
	switch {
	case slices.ContainsFunc(given, func(dim string) bool { return dim != "" }):
	case len(col.Shape) == 1 && slices.Contains(cat.options.Dims, name):
		given = []string{name}
	case len(cat.options.Dims) == len(col.Shape):
		given = cat.options.Dims
	}
	for d := range col.Shape {
		if d < len(given) && given[d] != "" && !slices.Contains(col.Dims, given[d]) {
			col.Dims = append(col.Dims, given[d])
			continue
		}
		made := fmt.Sprintf("dim_%d", d)
		for slices.Contains(given, made) {
			made += "_"
		}
		col.Dims, col.unnamed = append(col.Dims, made), true
	}
	return col
}

func pinShape(array *zarr.Array, shape []int64) (*zarr.Array, error) {
	now := array.Shape()
	fits := len(now) == len(shape)
	for d := 0; fits && d < len(now); d++ {
		fits = now[d] >= shape[d]
	}
	if !fits {
		return nil, fmt.Errorf("array %q has the shape %v, which does not hold the shape %v that it had", array.Path(), now, shape)
	}
	return array.WithShape(shape)
}

// IsCoordinate reports whether c holds the values of the dimension of its name.
func (c *Column) IsCoordinate() bool {
	return len(c.Dims) == 1 && c.Dims[0] == c.Name && !c.unnamed && c.Array.DataType().Kind != zarr.Complex
}

// Fits reports whether c can be repeated along the other dimensions of from, lengths aside.
func (c *Column) Fits(from *Column) bool {
	if c.unnamed {
		return slices.Equal(c.Dims, from.Dims) && slices.Equal(c.Shape, from.Shape)
	}
	return !slices.ContainsFunc(c.Dims, func(dim string) bool { return !slices.Contains(from.Dims, dim) })
}

// CheckLengths returns an error if c, which fits from, disagrees with it on a length.
func (c *Column) CheckLengths(from *Column) error {
	for d, dim := range c.Dims {
		if n := from.Shape[slices.Index(from.Dims, dim)]; n != c.Shape[d] {
			return fmt.Errorf("the arrays disagree on the length of dimension %q: %d in %q, %d in %q", dim, n, from.Name, c.Shape[d], c.Name)
		}
	}
	return nil
}

// String describes c's grid.
func (c *Column) String() string {
	parts := make([]string, len(c.Dims))
	for d, dim := range c.Dims {
		parts[d] = fmt.Sprintf("%s: %d", dim, c.Shape[d])
	}
	return fmt.Sprintf("%s(%s)", c.Name, strings.Join(parts, ", "))
}

// Prepare sets c's grid and decoder, or returns why it cannot be read. Opening leaves this to the first use.
func (s *Schema) Prepare(c *Column) error {
	if c.Err != nil {
		return c.Err
	}
	c.once.Do(func() {
		c.Grid = GridOf(c.Array)
		v := cf.Variable{Type: c.Array.DataType(), Attrs: c.Array.Attrs(), Raw: c.raw}
		if owner := s.owners[c.Name]; owner != nil {
			v.Owner = owner.Array.Attrs()
		}
		if fill, set := c.Array.Fill(); set && !s.catalog.options.NoFillMask && c.fillMeansMissing() {
			v.Fill = fill
		}
		if c.Decoder, c.decodeErr = cf.NewDecoder(v); c.decodeErr != nil {
			c.decodeErr = c.Fault(c.decodeErr)
		}
	})
	return c.decodeErr
}

// fillMeansMissing holds for the arrays in which xarray keeps _FillValue as the fill_value.
func (c *Column) fillMeansMissing() bool {
	_, fromXarray := c.Array.Attrs()["_ARRAY_DIMENSIONS"]
	numeric := slices.Contains([]zarr.Kind{zarr.Int, zarr.Uint, zarr.Float, zarr.Complex}, c.Array.DataType().Kind)
	return c.Array.Format() == 2 && fromXarray && numeric && !c.IsCoordinate()
}

// Fault names c in an error about its values.
func (c *Column) Fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("array %q: %w", c.Name, err)
}

// CellBytes returns about how much memory a stored cell takes.
func (c *Column) CellBytes() int64 { return c.Decoder.Stored.Bytes() }

// ChunkBytes returns about how much memory a decoded chunk takes.
func (c *Column) ChunkBytes() int64 { return int64(c.Grid.Cells) * c.CellBytes() }

// MayHoldNulls reports whether an integer, a bool or a text of c can be null.
func (c *Column) MayHoldNulls() bool { return c.Decoder.MasksValues() }

// MayHoldNaN reports whether a key of c can be NaN without being null.
func (c *Column) MayHoldNaN() bool { return c.raw || c.Decoder.Packed && c.Decoder.Loaded.IsFloat() }

// Meaning returns a hash of all the metadata and options that turn stored bytes into keys. Indexes store it.
func (c *Column) Meaning() string { return c.meaningOf(c.Array) }

func (c *Column) meaningOf(array *zarr.Array) string {
	sum := sha256.Sum256([]byte(array.Signature() + "\n" + c.Decoder.Signature()))
	return hex.EncodeToString(sum[:16])
}

// Warn adds what a query that reads c should know.
func (c *Column) Warn(ws *diag.Warnings) {
	if c.Decoder.HidesZeros {
		ws.Addf(diag.FillMask, "%q has a fill_value of 0, so its zeros read as missing, as in xarray; WithoutFillMask keeps them", c.Name)
	}
	if c.Decoder.Undecoded != "" {
		ws.Addf(diag.UndecodedUnits, "%q stays a number: %s", c.Name, c.Decoder.Undecoded)
	}
}
