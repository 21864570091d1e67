// Package save turns cells that come in any order into the arrays of a Zarr group that xarray opens.
//
// A [Saver] cuts the cells into pieces of chunks. It assembles a chunk in memory if there is room, and writes it as
// soon as it is complete. Other pieces are sorted by chunk through temporary files, and assembled at the end.
package save

import (
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// A Layout describes a group.
type Layout struct {
	Dims      []Dimension
	Variables []Variable
	// Chunks has the length of a chunk along some of the dimensions, by name. -1 is the whole length.
	Chunks map[string]int64
	Attrs  map[string]any
}

// A Dimension has a coordinate if a variable bears its name.
type Dimension struct {
	Name string
	Len  int64
	// Chunk is the length of the chunks in which the cells come, or 0. It is the default for the saved ones.
	Chunk int64
}

// A Variable is one array.
type Variable struct {
	Name string
	Dims []int // places in Layout.Dims
	// Type is that of the values. A timestamp counts the ticks of Calendar.
	Type     arrow.DataType
	Calendar calendar.Calendar
	Attrs    map[string]any

	// Integers, bools and text wait in a temporary file until all of them are known, and with them a value that can
	// mark missing cells. Either of these spares that. Complete promises that no cell is missing. Unused, unless it
	// is empty, holds one value that no cell has.
	Complete bool
	Unused   vec.Vector
	// Sparse says that only some cells will get a value. So that chunks can still leave memory early, a cell is then
	// done once it has been given with nil values, after any value that it has.
	Sparse bool
}

const (
	// defaultCells is the most cells in a chunk whose shape is ours to choose.
	defaultCells     = 1 << 20
	defaultTextCells = 1 << 16
	// keptCells is the most cells in a chunk that keeps the shape in which they come.
	keptCells = 4 << 20
	maxCells  = math.MaxInt / 4
)

// CheckName returns a query error if no array can have the name.
func CheckName(name string) error {
	if err := zarr.CheckName(name); err != nil {
		return diag.Queryf("%w; give the column another name with AS", err)
	}
	return nil
}

// ResolveChunks returns the length that chunks gives for each of dims, or 0. It fails with a query error.
func ResolveChunks(chunks map[string]int64, dims []string) ([]int64, error) {
	lengths := make([]int64, len(dims))
	for _, given := range slices.Sorted(maps.Keys(chunks)) {
		name, err := names.Resolve(given, dims)
		if err != nil {
			return nil, diag.Queryf("SaveOptions.Chunks names %q, but the result's dimensions are %s", given, display.Abridge(dims))
		}
		d := slices.Index(dims, name)
		if lengths[d] != 0 {
			return nil, diag.Queryf("SaveOptions.Chunks names the dimension %q twice", name)
		}
		if lengths[d] = chunks[given]; lengths[d] < 1 && lengths[d] != -1 {
			return nil, diag.Queryf("SaveOptions.Chunks gives %q the length %d; it must be positive, or -1 for the whole dimension", name, lengths[d])
		}
	}
	return lengths, nil
}

// chunkLengths returns the length of a chunk along each dimension. All variables share them, as dask prefers.
func (l *Layout) chunkLengths() ([]int64, error) {
	dims := make([]string, len(l.Dims))
	for d, dim := range l.Dims {
		dims[d] = dim.Name
	}
	given, err := ResolveChunks(l.Chunks, dims)
	if err != nil {
		return nil, err
	}
	chunk, room, fixed := make([]int64, len(dims)), int64(defaultCells), int64(1)
	if len(l.Chunks) == 0 && !slices.ContainsFunc(l.Dims, func(dim Dimension) bool { return dim.Chunk == 0 }) {
		room = keptCells
	} else if slices.ContainsFunc(l.Variables, func(v Variable) bool { return v.kind() == vec.Text && !l.IsCoordinate(v) }) {
		room = defaultTextCells
	}
	for d, dim := range l.Dims {
		switch chunk[d] = max(dim.Len, 1); {
		case given[d] > 0:
			chunk[d] = min(chunk[d], given[d])
		case len(l.Chunks) == 0 && dim.Chunk > 0:
			chunk[d] = min(chunk[d], dim.Chunk)
		}
		if given[d] != 0 {
			fixed = region.Mul(fixed, chunk[d])
		}
	}
	// The last dimensions stay whole, so that rows in order complete one chunk after another.
	room = max(room/fixed, 1)
	for d, n := range slices.Backward(chunk) {
		if given[d] == 0 {
			chunk[d] = evenPart(n, room)
			room /= chunk[d]
		}
	}
	return chunk, nil
}

// evenPart returns the length of the fewest equal parts of n that are no longer than most.
func evenPart(n, most int64) int64 { return ceilDiv(n, ceilDiv(n, most)) }

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

// IsCoordinate reports whether v holds the values along the dimension of its name.
func (l *Layout) IsCoordinate(v Variable) bool {
	return len(v.Dims) == 1 && l.Dims[v.Dims[0]].Name == v.Name
}

func (v Variable) kind() vec.Kind {
	kind, _ := vec.KindOf(v.Type) // every column has one
	return kind
}
