//go:build !race

// The race detector makes sync.Pool drop items at random.

package zarr_test

import (
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

func TestAllocationsForAChunk(t *testing.T) {
	for name, most := range map[string]float64{
		"type_f4_v3": 4, "type_big_f4_v2": 4, "codec_blosc": 4, "codec_zstd": 4, "codec_lz4": 4, "codec_gzip": 4, "codec_zlib": 5,
		"codec_crc32c": 4, "order_fortran": 4, "filter_delta": 4, "filter_scale_f8": 4, "shard_end": 20,
	} {
		s := fixtures()["arrays/"+name].store()
		s.Local = true
		a := openArray(t, s)
		reqs := []zarr.ChunkRequest{{Index: make([]int64, len(a.Shape()))}}
		if name == "shard_end" {
			reqs[0].Index[0] = 1 // the first is absent
		}
		dst, ctx := make([]byte, 4096), t.Context()
		for _, cells := range [][]zarr.Run{nil, {{1, 2}, {4, 1}}} {
			reqs[0].Cells = cells
			fetch := func(read bool) float64 {
				return testing.AllocsPerRun(50, func() {
					chunks, err := a.Fetch(ctx, reqs)
					if err == nil && read {
						err = chunks[0].Read(dst, cells)
					}
					noError(t, err)
					releaseAll(chunks)
				})
			}
			if fetching, all := fetch(false), fetch(true); all > most || all > fetching+1 {
				t.Errorf("%s, cells %v: %v allocations to fetch, and %v with reading", name, cells, fetching, all)
			}
		}
	}
}
