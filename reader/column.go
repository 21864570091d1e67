package reader

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// A column is one array of the dataset.
type column struct {
	name  string
	array *zarr.Array
	err   error // why it cannot be read; if set, only name is

	dims  []string
	shape []int64
	// unnamed is set if a dimension's name is made up. Such an array lines up only with its like.
	unnamed bool

	once      sync.Once
	grid      *region.Grid
	decoder   *cf.Decoder
	decodeErr error

	axis    axisLoader
	queried atomic.Bool
}

func (ds *Dataset) newColumn(name string, array *zarr.Array, err error) *column {
	if shape, pinned := ds.shapes[name]; pinned && err == nil {
		array, err = pinShape(array, shape)
	} else if ds.shapes != nil && err == nil {
		err = fmt.Errorf("array %q is not among the shapes that were given", name)
	}
	if err == nil && (array.DataType().Kind == zarr.Record || !array.Regular()) {
		err = fmt.Errorf("array %q has records or a rectilinear chunk grid: %w", name, errors.ErrUnsupported)
	}
	if err != nil {
		return &column{name: name, err: err}
	}
	col := &column{name: name, array: array, shape: array.Shape()}
	given := array.Dims()
	switch {
	case slices.ContainsFunc(given, func(dim string) bool { return dim != "" }):
	case len(col.shape) == 1 && slices.Contains(ds.dims, name):
		given = []string{name}
	case len(ds.dims) == len(col.shape):
		given = ds.dims
	}
	for d := range col.shape {
		if d < len(given) && given[d] != "" && !slices.Contains(col.dims, given[d]) {
			col.dims = append(col.dims, given[d])
			continue
		}
		made := fmt.Sprintf("dim_%d", d)
		for slices.Contains(given, made) {
			made += "_"
		}
		col.dims, col.unnamed = append(col.dims, made), true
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

// isCoordinate reports whether c holds the values of the dimension of its name.
func (c *column) isCoordinate() bool {
	return len(c.dims) == 1 && c.dims[0] == c.name && !c.unnamed && c.array.DataType().Kind != zarr.Complex
}

// fits reports whether c can be repeated along the other dimensions of from, lengths aside.
func (c *column) fits(from *column) bool {
	if c.unnamed {
		return slices.Equal(c.dims, from.dims) && slices.Equal(c.shape, from.shape)
	}
	return !slices.ContainsFunc(c.dims, func(dim string) bool { return !slices.Contains(from.dims, dim) })
}

// checkLengths returns an error if c, which fits from, disagrees with it on a length.
func (c *column) checkLengths(from *column) error {
	for d, dim := range c.dims {
		if n := from.shape[slices.Index(from.dims, dim)]; n != c.shape[d] {
			return fmt.Errorf("the arrays disagree on the length of dimension %q: %d in %q, %d in %q", dim, n, from.name, c.shape[d], c.name)
		}
	}
	return nil
}

// String describes c's grid.
func (c *column) String() string {
	parts := make([]string, len(c.dims))
	for d, dim := range c.dims {
		parts[d] = fmt.Sprintf("%s: %d", dim, c.shape[d])
	}
	return fmt.Sprintf("%s(%s)", c.name, strings.Join(parts, ", "))
}

// prepare sets c's grid and decoder, or returns why it cannot be read. Opening leaves this to the first use.
func (s *schema) prepare(c *column) error {
	if c.err != nil {
		return c.err
	}
	c.once.Do(func() {
		c.grid = region.NewGrid(c.shape, c.array.ShardShape(), c.array.ChunkShape())
		v := cf.Variable{Type: c.array.DataType(), Attrs: c.array.Attrs(), Raw: s.ds.raw}
		if owner := s.owners[c.name]; owner != nil {
			v.Owner = owner.array.Attrs()
		}
		if fill, set := c.array.Fill(); set && !s.ds.noFillMask && c.fillMeansMissing() {
			v.Fill = fill
		}
		if c.decoder, c.decodeErr = cf.NewDecoder(v); c.decodeErr != nil {
			c.decodeErr = c.fault(c.decodeErr)
		}
	})
	return c.decodeErr
}

// fillMeansMissing holds for the arrays in which xarray keeps _FillValue as the fill_value.
func (c *column) fillMeansMissing() bool {
	_, fromXarray := c.array.Attrs()["_ARRAY_DIMENSIONS"]
	numeric := slices.Contains([]zarr.Kind{zarr.Int, zarr.Uint, zarr.Float, zarr.Complex}, c.array.DataType().Kind)
	return c.array.Format() == 2 && fromXarray && numeric && !c.isCoordinate()
}

// fault names c in an error about its values.
func (c *column) fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("array %q: %w", c.name, err)
}

// textBytes is what a string is taken to cost before it has been read.
const textBytes = 48

func kindBytes(kind vec.Kind) int64 {
	if kind == vec.Text {
		return textBytes
	}
	return int64(kind.Width())
}

func (c *column) cellBytes() int64  { return kindBytes(c.decoder.Stored) }
func (c *column) chunkBytes() int64 { return int64(c.grid.Cells) * c.cellBytes() }

// number returns the place of a chunk among the blocks, of the given shape, of c: its chunks or its shards.
func (c *column) number(index, block []int64) (n int64) {
	for d, i := range index {
		n = n*((c.shape[d]-1)/block[d]+1) + i*c.grid.Chunk[d]/block[d]
	}
	return n
}

func (c *column) warn(ws *warnings) {
	if c.decoder.HidesZeros {
		ws.add(WarnFillMask, "%q has a fill_value of 0, so its zeros read as missing, as in xarray; --no-fill-mask (WithoutFillMask) keeps them", c.name)
	}
	if c.decoder.Undecoded != "" {
		ws.add(WarnUndecodedUnits, "%q stays a number: %s", c.name, c.decoder.Undecoded)
	}
}
