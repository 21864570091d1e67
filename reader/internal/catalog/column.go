package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// A Column is what a query reads under one name: an array, a field of a record, strings joined from
// characters, a categorical or nullable group of AnnData, or an axis that a transform gives. It must not be changed.
type Column struct {
	Name string
	Err  error // why it cannot be read; if set, only Name is
	// Array is the stored array that gives it its chunks, or nil if there is none. Its cells need not
	// be the column's: those come from [Column.Fetch], and their versions from [Column.Stat].
	Array *zarr.Array
	// Path is that of the array or group that holds it.
	Path  string
	Attrs map[string]any

	Dims  []string
	Shape []int64
	// Local says that its chunks come without a wait, so that asking for many at once gains nothing.
	Local bool
	// Grid, Decoder and Nodata are set by [Schema.Prepare]. Nodata may stay nil.
	Grid    *region.Grid
	Decoder *cf.Decoder
	Nodata  *Nodata

	catalog *Catalog
	// unnamed has the dimensions whose names are made up. An array with any lines up only with its like.
	unnamed []string
	// home is, for a coordinate of a group above, the path from that group to the dataset.
	home string
	// owner has the attributes of the array whose bounds it is.
	owner map[string]any
	// doubts says where its metadata can be meant in several ways.
	doubts []string
	raw    bool
	// storedCell is the bytes that are read for each cell, where that is more than the cell takes.
	storedCell int64

	// At most one of these says that it is more than an array.
	record     string // the name of the array whose field it is
	joined     bool
	mask       *zarr.Array
	categories *Column
	world      *transform

	// codes and dictionary belong to categories.
	codes      *cf.Decoder
	dictionary atomic.Pointer[dictionary]

	once      sync.Once
	decodeErr error
	// written says that the store has, or may have, a chunk of it.
	written atomic.Bool
}

// isPlain reports whether the cells of c are those of one whole array.
func (c *Column) isPlain() bool {
	return c.Array != nil && c.record == "" && !c.joined && c.mask == nil && c.categories == nil
}

// member returns the name of the member of the group that holds c.
func (c *Column) member() string { return cmp.Or(c.record, c.Name) }

// Suffix returns what tells c from the other columns at its path: a dot and the name of a field, or nothing.
func (c *Column) Suffix() string { return c.Name[len(c.member()):] }

// dataType returns the type of the cells that c's chunks give.
func (c *Column) dataType() zarr.DataType {
	switch {
	case c.categories != nil:
		return c.categories.dataType()
	case c.world != nil:
		return zarr.DataType{Kind: zarr.Float, Size: 8}
	}
	return c.Array.DataType()
}

// IsCoordinate reports whether c holds the values of the dimension of its name.
func (c *Column) IsCoordinate() bool {
	return len(c.Dims) == 1 && c.Dims[0] == c.Name && c.unnamed == nil && c.dataType().Kind != zarr.Complex
}

// Fits reports whether c can be repeated along the other dimensions of from, lengths aside.
func (c *Column) Fits(from *Column) bool {
	if c.unnamed != nil {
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
func (s *Schema) Prepare(c *Column) error { return c.prepare() }

func (c *Column) prepare() error {
	if c.Err != nil {
		return c.Err
	}
	c.once.Do(func() {
		v := cf.Variable{Type: c.dataType(), Attrs: c.Attrs, Owner: c.owner, Raw: c.raw}
		if c.Array != nil {
			stored, _ := c.Array.StoredType()
			c.Grid, v.BFloat16, v.IsCoordinate = c.grid(), stored == "bfloat16", c.IsCoordinate() || c.catalog.isCoordinateAbove(c)
			if fill, set := c.Array.Fill(); set && c.fillMeansMissing() {
				v.Fill = fill
			}
		}
		if c.Decoder, c.decodeErr = cf.NewDecoder(v); c.decodeErr != nil {
			c.decodeErr = c.Fault(c.decodeErr)
			return
		}
		c.Nodata = c.findNodata()
	})
	return c.decodeErr
}

// fillMeansMissing holds for the arrays in which xarray keeps _FillValue as the fill_value.
func (c *Column) fillMeansMissing() bool {
	_, fromXarray := c.Attrs["_ARRAY_DIMENSIONS"]
	maskable := slices.Contains([]zarr.Kind{zarr.Int, zarr.Uint, zarr.Float, zarr.Complex, zarr.String, zarr.Bytes}, c.dataType().Kind)
	return c.Array.Format() == 2 && fromXarray && maskable && (c.isPlain() || c.joined) && !c.catalog.options.NoFillMask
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

// ChunkBytes returns about how much memory a decoded chunk takes: for a field, that of the whole records.
func (c *Column) ChunkBytes() int64 {
	size := int64(c.Grid.Cells) * max(c.CellBytes(), c.storedCell)
	if c.mask != nil {
		size += int64(c.Grid.Cells) + region.Mul(c.mask.ChunkShape()...)
	}
	return size
}

// MayHoldNulls reports whether an integer, a bool or a text of c can be null.
func (c *Column) MayHoldNulls() bool {
	return c.Decoder.MasksValues() || c.mask != nil || c.categories != nil
}

// MayHoldNaN reports whether a key of c can be NaN without being null.
func (c *Column) MayHoldNaN() bool { return c.raw || c.Decoder.Packed && c.Decoder.Loaded.IsFloat() }

// Meaning returns a hash of all the metadata and options that turn stored bytes into keys, and of the
// categories, which [Column.Load] must have read. Indexes store it.
func (c *Column) Meaning() string { return c.meaningAt(c.Array, c.mask) }

// meaningAt is Meaning with c's arrays at any shape.
func (c *Column) meaningAt(array, mask *zarr.Array) string {
	var stored string
	switch {
	case c.world != nil:
		stored = fmt.Sprintf("world(%x %x)", c.world.start, c.world.step)
	case c.joined:
		stored = fmt.Sprintf("%s joined(%d)", array.Signature(), c.storedCell)
	case mask != nil:
		stored = fmt.Sprintf("%s mask(%s)", array.Signature(), mask.Signature())
	case c.categories != nil:
		stored = fmt.Sprintf("%s categories(%x)", array.Signature(), c.dictionary.Load().hash)
	default:
		stored = array.Signature()
	}
	sum := sha256.Sum256([]byte(stored + "\n" + c.Decoder.Signature()))
	return hex.EncodeToString(sum[:16])
}
