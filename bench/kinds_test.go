package bench

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/zarrq/zarrq/internal/benchtest"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// A kindsStore is a folder with one array, "a", and an index of it for each of some kinds.
type kindsStore struct {
	store   zarr.Store
	folders map[pageindex.Kind]string
	// stored is the bytes of the array, and sizes those of each index.
	stored float64
	sizes  map[pageindex.Kind]float64
}

func newKindsStore(b *testing.B, a zarrtest.Array, kinds ...pageindex.Kind) *kindsStore {
	dir := b.TempDir()
	zarrtest.Write(b, zarrtest.Dir(b, dir), a)
	store, err := zarr.OpenStore(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	s := &kindsStore{store: store, folders: map[pageindex.Kind]string{}, sizes: map[pageindex.Kind]float64{}}
	for _, kind := range kinds {
		s.folders[kind] = b.TempDir()
		s.stored = float64(s.build(b, kind).BytesRead)
		info, err := s.open(b, kind).IndexInfo(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		s.sizes[kind] = float64(info.Columns[0].Bytes)
	}
	return s
}

func (s *kindsStore) open(b *testing.B, kind pageindex.Kind) *reader.Dataset {
	return readerOpen(b, s.store, reader.WithIndex(s.folders[kind]))
}

func (s *kindsStore) build(b *testing.B, kind pageindex.Kind) reader.Stats {
	stats, err := s.open(b, kind).BuildIndex(b.Context(), reader.BuildOptions{Columns: []string{"a"}, Kind: kind})
	if err != nil {
		b.Fatal(err)
	}
	return stats
}

// BenchmarkTiles has maps of which each is hot in a few neighbouring cells. It sets queries
// beside those with kind chunks, and a build beside a scan. Each query opens the store and its index anew.
func BenchmarkTiles(b *testing.B) {
	const ny, nx = 721, 1440
	maps := 96
	if testing.Short() {
		maps = 2
	}
	rng, values := rand.New(rand.NewPCG(1, 2)), make([]float32, maps*ny*nx)
	for i := range values {
		values[i] = float32(math.Round((260+40*math.Sin(float64(i/nx%ny)/230)+4*rng.Float64())*512) / 512)
	}
	for t := range maps {
		at := (t*ny+200+rng.IntN(300))*nx + rng.IntN(nx-4)
		for i := range 4 {
			values[at+i] = 315 + rng.Float32()
		}
	}
	s := newKindsStore(b, zarrtest.Array{
		Name: "a", Dims: []string{"time", "y", "x"}, Shape: []int64{int64(maps), ny, nx}, Chunks: []int64{1, ny, nx}, Values: values, Codec: "blosc", BlockSize: 512 << 10,
	}, pageindex.Chunks, pageindex.Tiles)
	top := readerQuery(b, "time, y, x, a", "")
	top.OrderBy, top.Limit = "a desc", 100
	for _, c := range []struct {
		name string
		q    reader.Query
	}{
		{"rows", readerQuery(b, "time, y, x, a", "a > 310")},
		{"expression", readerQuery(b, "time, y, x", "a - 273.15 > 37")},
		{"top", top},
		{"max-of-band", readerQuery(b, "time, max(a)", "y < 600")},
	} {
		b.Run(c.name, func(b *testing.B) {
			benchtest.Compare(b, func() { readerDrain(b, s.open(b, pageindex.Chunks), c.q) }, func() { readerDrain(b, s.open(b, pageindex.Tiles), c.q) })
		})
	}
	b.Run("build", func(b *testing.B) {
		scan := readerQuery(b, "a", "")
		benchtest.Cost(b, "scans", func() { readerDrain(b, readerOpen(b, s.store), scan) }, func() { s.build(b, pageindex.Tiles) })
		b.ReportMetric(s.stored/s.sizes[pageindex.Tiles], "x-smaller")
	})
}

// BenchmarkBitmap has an image of 13 classes in patches, some 200 cells across. It sets queries and a
// build beside a scan, and the size beside that of kind values. Each query opens the store and its index anew.
func BenchmarkBitmap(b *testing.B) {
	side := 6144
	if testing.Short() {
		side = 512
	}
	const patch = 192
	rng, n := rand.New(rand.NewPCG(1, 2)), side/patch+2
	classes, values := make([]uint8, n*n), make([]uint8, side*side)
	for i := range classes {
		classes[i] = uint8(rng.IntN(12))
	}
	for i := 0; i < len(classes); i += 200 {
		classes[i] = 14 // a rare one
	}
	bends := make([]int, side)
	for i := range bends {
		bends[i] = int(40 + 40*math.Sin(float64(i)/50))
	}
	for i := range values {
		y, x := i/side, i%side
		values[i] = classes[(y+bends[x])/patch*n+(x+bends[y])/patch]
	}
	s := newKindsStore(b, zarrtest.Array{
		Name: "a", Dims: []string{"y", "x"}, Shape: []int64{int64(side), int64(side)}, Chunks: []int64{1024, 1024}, Values: values, Codec: "zstd",
		Attrs: map[string]any{"flag_masks": []int{1, 2, 4, 8}, "flag_meanings": "land cloud glint snow"},
	}, pageindex.Values, pageindex.Bitmap)
	for _, c := range [][3]string{
		{"counts", "a, count(*)", ""},
		{"counts-in-box", "a, count(*)", "y >= 100 AND x >= 100"},
		{"count-of-flags", "count(*)", "has_flag(a, 'cloud') AND NOT has_flag(a, 'land')"},
		{"rows-of-flags", "y, x", "a & 7 = 6"},
		{"rows-of-rare-flags", "y, x", "a & 12 = 12"},
	} {
		b.Run(c[0], func(b *testing.B) {
			q := readerQuery(b, c[1], c[2])
			benchtest.Compare(b, func() { readerDrain(b, readerOpen(b, s.store), q) }, func() { readerDrain(b, s.open(b, pageindex.Bitmap), q) })
		})
	}
	b.Run("build", func(b *testing.B) {
		scan := readerQuery(b, "a", "")
		benchtest.Cost(b, "scans", func() { readerDrain(b, readerOpen(b, s.store), scan) }, func() { s.build(b, pageindex.Bitmap) })
		b.ReportMetric(s.sizes[pageindex.Values]/s.sizes[pageindex.Bitmap], "x-smaller")
	})
}
