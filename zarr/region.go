package zarr

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/codec"
)

// Read returns, in C order, the cells of the region that starts at start and
// has the shape count. A nil start is the origin, and a nil count reaches to
// the array's end. Values are as stored: nothing is masked or scaled.
//
// The result is a []bool, []int8 to []int64, []uint8 to []uint64, []float32
// (also for float16 and bfloat16), []float64, []complex64, []complex128, []string, [][]byte,
// or an []int64 of steps for DateTime and TimeDelta. It is bounded by [Limits.ChunkBytes].
// Records are read through [Array.Field].
func (a *Array) Read(ctx context.Context, start, count []int64) (any, error) {
	if a.DataType().Kind == Record {
		return nil, a.wrongMethod()
	}
	r, err := a.newRegion(start, count)
	if err != nil {
		return nil, err
	}
	if t := a.DataType(); t.Size > 0 {
		return numberReaders[DataType{Kind: t.Kind, Size: t.Size}](ctx, r)
	}
	texts := make([]string, r.cells)
	if err := readRegion(ctx, r, texts, 1, (*Chunk).ReadStrings); err != nil {
		return nil, err
	}
	if a.DataType().Kind == String {
		return texts, nil
	}
	values := make([][]byte, len(texts))
	for i, text := range texts {
		values[i] = []byte(text)
	}
	return values, nil
}

var numberReaders = map[DataType]func(context.Context, *region) (any, error){
	{Kind: Bool, Size: 1}:      readNumbers[bool],
	{Kind: Int, Size: 1}:       readNumbers[int8],
	{Kind: Int, Size: 2}:       readNumbers[int16],
	{Kind: Int, Size: 4}:       readNumbers[int32],
	{Kind: Int, Size: 8}:       readNumbers[int64],
	{Kind: Uint, Size: 1}:      readNumbers[uint8],
	{Kind: Uint, Size: 2}:      readNumbers[uint16],
	{Kind: Uint, Size: 4}:      readNumbers[uint32],
	{Kind: Uint, Size: 8}:      readNumbers[uint64],
	{Kind: Float, Size: 2}:     readHalves,
	{Kind: Float, Size: 4}:     readNumbers[float32],
	{Kind: Float, Size: 8}:     readNumbers[float64],
	{Kind: Complex, Size: 8}:   readNumbers[complex64],
	{Kind: Complex, Size: 16}:  readNumbers[complex128],
	{Kind: DateTime, Size: 8}:  readNumbers[int64],
	{Kind: TimeDelta, Size: 8}: readNumbers[int64],
}

func readNumbers[T any](ctx context.Context, r *region) (any, error) {
	values := make([]T, r.cells)
	if err := readRegion(ctx, r, pool.Bytes(values), r.a.DataType().Size, (*Chunk).Read); err != nil {
		return nil, err
	}
	return values, nil
}

func readHalves(ctx context.Context, r *region) (any, error) {
	halves := make([]uint16, r.cells)
	if err := readRegion(ctx, r, pool.Bytes(halves), 2, (*Chunk).Read); err != nil {
		return nil, err
	}
	values := make([]float32, r.cells)
	kernel.HalfToFloat(values, halves)
	return values, nil
}

// A region is a box of cells within an array.
type region struct {
	a            *Array
	start, count []int64
	cells        int
}

func (a *Array) newRegion(start, count []int64) (*region, error) {
	if start == nil {
		start = make([]int64, len(a.shape))
	}
	ok := len(start) == len(a.shape)
	if count == nil && ok {
		count = a.Shape()
		for i := range count {
			count[i] -= start[i]
		}
	}
	ok = ok && len(count) == len(a.shape)
	for i := 0; ok && i < len(start); i++ {
		ok = start[i] >= 0 && count[i] >= 0 && count[i] <= a.shape[i]-start[i]
	}
	if !ok {
		return nil, a.fail(fmt.Errorf("a region of shape %v from %v does not lie within shape %v", count, start, a.shape))
	}
	size := int64(a.DataType().Size)
	if size == 0 {
		size = max(int64(a.cellType().Size), 16) // a string's header
	}
	cells, ok := codec.Product(count, a.h.limits.ChunkBytes/size)
	if !ok {
		return nil, a.fail(fmt.Errorf("a region of shape %v is %w of %d bytes", count, ErrTooLarge, a.h.limits.ChunkBytes))
	}
	return &region{a, start, count, int(cells)}, nil
}

// advance steps an index through the box from first to last, inclusive, in C order.
func advance(index, first, last []int64) bool {
	for i := len(index) - 1; i >= 0; i-- {
		if index[i]++; index[i] <= last[i] {
			return true
		}
		index[i] = first[i]
	}
	return false
}

// overlap returns the cells that a chunk shares with the region: as runs of the
// chunk, and as runs of the region.
func (r *region) overlap(index []int64) (inChunk, inRegion []Run) {
	shape := r.a.inner.Shape
	rank := len(shape)
	if rank == 0 {
		return []Run{{0, 1}}, []Run{{0, 1}}
	}
	origin, first, last := make([]int64, rank), make([]int64, rank), make([]int64, rank)
	for i := range shape {
		edges := r.a.chunkEdges(i)
		origin[i] = edges.Start(index[i])
		first[i], last[i] = max(r.start[i], origin[i]), min(r.start[i]+r.count[i], edges.Start(index[i]+1))-1
	}
	row := int(last[rank-1]-first[rank-1]) + 1
	for at, more := slices.Clone(first), true; more; more = advance(at[:rank-1], first, last) {
		var chunkOffset, regionOffset int64
		for i, n := range shape {
			chunkOffset = chunkOffset*int64(n) + at[i] - origin[i]
			regionOffset = regionOffset*r.count[i] + at[i] - r.start[i]
		}
		inChunk, inRegion = appendRun(inChunk, int(chunkOffset), row), appendRun(inRegion, int(regionOffset), row)
	}
	return inChunk, inRegion
}

// readRegion fills dst, which has width items for each cell, a batch of chunks at a time.
func readRegion[T any](ctx context.Context, r *region, dst []T, width int, read func(*Chunk, []T, []Run) error) error {
	if r.cells == 0 {
		return nil
	}
	const batchBytes, batchChunks = 64 << 20, 1024
	p := r.a.inner
	most := min(max(batchBytes/(p.Cells*max(p.Type.Size, 8)), runtime.GOMAXPROCS(0)), batchChunks)
	first, last := make([]int64, len(p.Shape)), make([]int64, len(p.Shape))
	for i, edges := range r.a.ChunkEdges() {
		first[i], last[i] = edges.At(r.start[i]), edges.At(r.start[i]+r.count[i]-1)
	}
	for index, more := slices.Clone(first), true; more; {
		var reqs []ChunkRequest
		var targets [][]Run
		for ; more && len(reqs) < most; more = advance(index, first, last) {
			inChunk, inRegion := r.overlap(index)
			reqs, targets = append(reqs, ChunkRequest{slices.Clone(index), inChunk}), append(targets, inRegion)
		}
		chunks, err := r.a.Fetch(ctx, reqs)
		if err != nil {
			return err
		}
		err = inParallel(ctx, len(chunks), runtime.GOMAXPROCS(0), func(_ context.Context, i int) error {
			defer chunks[i].Release()
			return scatter(dst, width, targets[i], chunks[i].wanted, func(packed []T) error { return read(chunks[i], packed, reqs[i].Cells) })
		})
		if err != nil {
			for _, c := range chunks {
				c.Release()
			}
			return err
		}
	}
	return nil
}

// scatter has read pack n cells, and spreads them over runs of dst.
func scatter[T any](dst []T, width int, runs []Run, n int, read func(packed []T) error) error {
	if len(runs) == 1 {
		return read(dst[runs[0].Start*width:][:n*width])
	}
	var packed []T
	if bytes, ok := any(&packed).(*[]byte); ok {
		*bytes = pool.Get(n * width)
		defer pool.Put(*bytes)
	} else {
		packed = make([]T, n*width)
	}
	if err := read(packed); err != nil {
		return err
	}
	for _, run := range runs {
		packed = packed[copy(dst[run.Start*width:][:run.Len*width], packed):]
	}
	return nil
}
