package kerchunk

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// A Row is one reference in a Parquet file.
type Row struct {
	// Path is the target, or empty if the column is null.
	Path string
	// Offset and Size give the range. If both are zero, it is all of the target.
	Offset, Size int64
	// Raw is the value itself, or nil if the column is null. It wins over Path.
	Raw []byte
}

// A ParquetDecoder returns the rows of a Parquet file, and fails if there are
// more than maxRows. It must be safe for concurrent use, and keep nothing of file.
type ParquetDecoder func(file []byte, maxRows int) ([]Row, error)

// Limits on a folder: the references in one of its files, and the size of a file.
const (
	maxRecordSize   = 10_000_000
	maxParquetBytes = 256 << 20
)

const folderMetadata = ".zmetadata"

// A folderSet has the references of each array in C order, cut into Parquet files of recordSize rows.
type folderSet struct {
	files      zarr.Store
	decode     ParquetDecoder
	recordSize int64
	metadata   map[string][]byte
	grids      map[string][]int64 // the number of chunks along each dimension, by array; nil if its metadata is faulty
	records    *refs.Cache[string, []Row]
	tree       *refs.Tree
	targets    *refs.Targets
}

// readFolder reads the metadata of a set, and adds its nodes to tree.
func readFolder(ctx context.Context, opts Options, targets *refs.Targets, tree *refs.Tree) (*folderSet, error) {
	obj, err := refs.Get(ctx, opts.Store, folderMetadata, zarr.Request{Limit: maxValueBytes})
	if errors.Is(err, zarr.ErrNotFound) {
		return nil, fmt.Errorf("%w: it has no %s", ErrNotReferences, folderMetadata)
	} else if err != nil {
		return nil, err
	}
	meta, err := jsonx.ParseObject(obj.Data, refs.MaxDepth)
	size, _ := jsonx.Int(meta["record_size"])
	documents := jsonx.Object(meta["metadata"])
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", folderMetadata, err)
	case meta["record_size"] == nil || documents == nil:
		return nil, fmt.Errorf(`%w: its %s lacks "record_size" or "metadata"`, ErrNotReferences, folderMetadata)
	case size < 1 || size > maxRecordSize:
		return nil, fmt.Errorf("%s: record_size is %s, and must be from 1 to %d", folderMetadata, jsonx.Show(meta["record_size"]), maxRecordSize)
	case opts.Parquet == nil:
		return nil, fmt.Errorf("its Kerchunk references are in Parquet, so it needs parquetrefs.Decode as Options.Parquet or reader.WithParquetReferences: %w", errors.ErrUnsupported)
	}
	f := &folderSet{
		files: opts.Store, decode: opts.Parquet, recordSize: size, metadata: map[string][]byte{}, grids: map[string][]int64{},
		records: refs.NewCache[string, []Row](opts.CacheBytes), tree: tree, targets: targets,
	}
	for _, key := range slices.Sorted(maps.Keys(documents)) {
		if err := f.addDocument(key, documents[key]); err != nil {
			return nil, fmt.Errorf("%s: %w", folderMetadata, err)
		}
	}
	tree.Finish(2)
	return f, nil
}

func (f *folderSet) addDocument(key string, document any) error {
	path, name := refs.Split(key)
	switch {
	case name == "zarr.json":
		return fmt.Errorf("metadata of Zarr v3 with Parquet references: %w", errors.ErrUnsupported)
	case !isMetadata(name):
		return nil
	}
	text, isText := document.(string)
	if !isText {
		text = jsonx.Text(document)
	}
	if f.metadata[key] = []byte(text); name == ".zarray" {
		f.grids[path] = gridOf(f.metadata[key])
	}
	return errors.Join(checkKey(key, path, name), f.tree.Add(path, name, name == ".zarray"))
}

// gridOf returns nil unless an array's chunks can be numbered.
func gridOf(metadata []byte) []int64 {
	meta, _ := jsonx.ParseObject(metadata, refs.MaxDepth)
	grid, hasShape := jsonx.Ints(meta["shape"])
	chunks, _ := jsonx.Ints(meta["chunks"])
	if !hasShape || len(chunks) != len(grid) {
		return nil
	}
	total := int64(1)
	for d, length := range grid {
		if length < 0 || chunks[d] < 1 {
			return nil
		}
		if grid[d] = length/chunks[d] + min(length%chunks[d], 1); grid[d] > math.MaxInt64/total {
			return nil
		}
		total *= max(grid[d], 1)
	}
	if len(grid) == 0 {
		return []int64{1} // a scalar has the key "0"
	}
	return grid
}

func (f *folderSet) find(ctx context.Context, key string) (ref zarr.Reference, ok bool, err error) {
	if document, ok := f.metadata[key]; ok {
		return refs.Inline(document), true, nil
	}
	path, rest, inArray := f.tree.Array(key)
	index, isChunk := refs.ChunkIndex(make([]int64, 0, 8), rest)
	if !inArray || !isChunk {
		return ref, false, nil
	}
	grid := f.grids[path]
	if len(grid) != len(index) {
		return ref, false, errors.New("the shape and chunks of its array do not give it a number")
	}
	var number int64
	for d, at := range index {
		if at >= grid[d] {
			return ref, false, nil
		}
		number = number*grid[d] + at
	}
	name := refs.Join(path, "refs."+strconv.FormatInt(number/f.recordSize, 10)+".parq")
	rows, err := f.records.Get(ctx, name, func() ([]Row, int64, error) { return f.load(ctx, name) })
	if err == nil && rows != nil && number%f.recordSize >= int64(len(rows)) {
		err = fmt.Errorf("it has %d rows, and row %d is needed", len(rows), number%f.recordSize)
	}
	if err != nil {
		return ref, false, fmt.Errorf("the Parquet file %q: %w", name, err)
	} else if rows == nil {
		return ref, false, nil
	}
	switch row := rows[number%f.recordSize]; {
	case row.Raw != nil:
		ref, err = inline(string(row.Raw))
	case row.Path == "":
		return ref, false, nil
	default:
		if ref, err = f.targets.Whole(row.Path, refs.Checksum{}); err == nil && row.Offset|row.Size != 0 {
			ref, err = refs.Range(ref, row.Offset, row.Size)
		}
	}
	return ref, true, err
}

// isEmpty cannot tell without reading every file of the array.
func (*folderSet) isEmpty(string) bool { return false }

// load returns nil if there is no such file: one with no references is never written.
func (f *folderSet) load(ctx context.Context, name string) (rows []Row, size int64, err error) {
	obj, err := refs.Get(ctx, f.files, name, zarr.Request{Limit: maxParquetBytes})
	if errors.Is(err, zarr.ErrNotFound) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	if rows, err = f.decode(obj.Data, int(f.recordSize)); err != nil {
		return nil, 0, refs.Required(err)
	} else if len(rows) == 0 {
		return []Row{}, 0, nil
	}
	const rowBytes = 56
	for i, row := range rows {
		if size += int64(rowBytes + len(row.Raw)); i == 0 || row.Path != rows[i-1].Path {
			size += int64(len(row.Path))
		}
	}
	return rows, size, nil
}
