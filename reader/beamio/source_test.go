package beamio

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"

	"github.com/zarrq/zarrq/reader"
)

// These tests play the runner, to split and retry at chosen moments. Prism never retries a bundle.

// submit returns a source from which any number of DoFn instances can be made.
func submit(t *testing.T, store string, opts Options, q reader.Query, aggregated bool) source {
	t.Helper()
	return must(newSource(must(newJob(t.Context(), store, opts, q, aggregated))(t)))(t)
}

func newReadFn(t *testing.T, src source) *readFn {
	fn := &readFn{src}
	t.Cleanup(func() { must(0, fn.Teardown())(t) })
	return fn
}

func readWhole(ctx context.Context, fn *readFn) (batches []Batch, err error) {
	err = fn.ProcessElement(ctx, fn.CreateTracker(fn.CreateInitialRestriction(nil)), nil, func(b Batch) { batches = append(batches, b) })
	return batches, err
}

// runRoughly processes all of a source. It splits ranges while they are read, and runs a
// range that fails again without what was split off it. It returns the output of the bundles that succeeded.
func runRoughly[T any](t *testing.T, src source, process func(rt *sdf.LockRTracker, emit func(T)) error) (out []T) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	pending := src.SplitRestriction(nil, src.CreateInitialRestriction(nil))
	splits, retries := 0, 0
	for len(pending) > 0 {
		rt := src.CreateTracker(pending[0])
		pending = pending[1:]
		var bundle []T
		err := process(rt, func(element T) {
			bundle = append(bundle, element)
			if splits > 0 && rng.IntN(20) > 0 {
				return
			}
			_, residual, err := rt.TrySplit([]float64{0.5, 0, 0.9}[splits%3])
			if must(residual, err)(t) != nil {
				pending, splits = append(pending, residual.(offsetrange.Restriction)), splits+1
			}
		})
		switch {
		case err != nil && retries < 10:
			pending, retries = append(pending, rangeOf(rt)), retries+1
		case err != nil || !rt.IsDone():
			t.Fatalf("%v is not done: %v", rt, err)
		default:
			out = append(out, bundle...)
		}
	}
	if splits == 0 || retries == 0 {
		t.Fatalf("there were %d splits and %d retries, so the test shows nothing", splits, retries)
	}
	return out
}

// flaky serves a store, and fails the first request for three of the chunks of v.
func flaky(t *testing.T, dir string) string {
	var failed sync.Map
	return serve(t, dir, func(r *http.Request) bool {
		switch r.URL.Path {
		case "/v/c/10/1", "/v/c/40/0", "/v/c/99/1":
			_, again := failed.LoadOrStore(r.URL.Path, true)
			return again
		}
		return true
	})
}

func TestSplitsAndRetriesKeepEveryRowOnce(t *testing.T) {
	dir, q := newStore(t), query(t, "time, station, v, n", "v > 3 OR v IS NULL")
	src := submit(t, flaky(t, dir), Options{Retries: -1, BatchRows: 4}, q, false)
	instances, turn := []*readFn{newReadFn(t, src), newReadFn(t, src)}, 0
	batches := runRoughly(t, src, func(rt *sdf.LockRTracker, emit func(Batch)) error {
		turn++
		return instances[turn%2].ProcessElement(t.Context(), rt, nil, emit)
	})
	// The batches are looked at only now, after later scans have had the chance to reuse their memory.
	sameRows(t, resultOf(batches), scanLocally(t, dir, q))
}

func TestSplitsAndRetriesKeepAggregates(t *testing.T) {
	dir, q := newStore(t), query(t, "month(time), count(*), sum(n), std(v)", "")
	src := submit(t, flaky(t, dir), Options{Retries: -1}, q, true)
	reduce, merge, finish := &reduceFn{src}, &mergeFn{}, &finishFn{Job: src.Job}
	sum := merge.CreateAccumulator()
	for _, p := range runRoughly(t, src, func(rt *sdf.LockRTracker, emit func(partial)) error {
		return reduce.ProcessElement(t.Context(), rt, nil, func(_ int64, p partial) { emit(p) })
	}) {
		sum = must(decodePartial(must(encodePartial(sum))(t)))(t)
		sum = must(merge.AddInput(sum, p))(t)
	}
	var got result
	err := finish.ProcessElement(t.Context(), sum, func(b Batch) { got.add(b) })
	if err := errors.Join(err, reduce.Teardown(), finish.Teardown()); err != nil {
		t.Fatal(err)
	}
	sameGroups(t, got, scanLocally(t, dir, q))
}

func TestHolisticAggregatesAreSplitByGroups(t *testing.T) {
	dir, q := newStore(t), query(t, "time, median(v), count(DISTINCT n), mean(v)", "")
	src := submit(t, flaky(t, dir), Options{Retries: -1, Splits: 2}, q, true)
	fn := newReadFn(t, src)
	batches := runRoughly(t, src, func(rt *sdf.LockRTracker, emit func(Batch)) error {
		return fn.ProcessElement(t.Context(), rt, nil, emit)
	})
	if sameRows(t, resultOf(batches), scanLocally(t, dir, q)); !src.ByGroups {
		t.Error("it is split by chunks")
	}
}

func TestClaimsAndConcurrentSplitsShareOutEveryChunk(t *testing.T) {
	const chunks = 5000
	var src source
	for range 2000 {
		rt := src.CreateTracker(offsetrange.Restriction{End: chunks})
		var given int64
		var splitter sync.WaitGroup
		splitter.Go(func() {
			for range 3 {
				if _, residual, _ := rt.TrySplit(0.1); residual != nil {
					given += int64(residual.(offsetrange.Restriction).Size())
				}
			}
		})
		var claimed int64
		for to := claim(rt, 0, leastClaim); to > claimed; to = claim(rt, claimed, leastClaim) {
			claimed = to
		}
		if splitter.Wait(); claimed+given != chunks || !rt.IsDone() {
			t.Fatalf("claimed %d and gave away %d of %d chunks: %v", claimed, given, chunks, rt)
		}
	}
}

func TestClaimsAreFewAndLeaveMostToSplit(t *testing.T) {
	var src source
	rt := src.CreateTracker(offsetrange.Restriction{End: 100_000})
	from, claims := claim(rt, 0, leastClaim), 1
	if from != 25_000 {
		t.Errorf("the first claim takes %d chunks", from)
	}
	for ; !rt.IsDone() && claims <= 30; claims++ {
		from = claim(rt, from, leastClaim)
	}
	if from != 100_000 {
		t.Errorf("%d claims take %d chunks", claims, from)
	}
}

func TestFirstRanges(t *testing.T) {
	for _, c := range []struct {
		chunks       int64
		splits, want int
	}{{0, 0, 0}, {0, 5, 0}, {1, 0, 1}, {256, 0, 1}, {257, 0, 2}, {3, 10, 3}, {100, 7, 7}, {1e9, 0, 10_000}, {math.MaxInt64, 0, 10_000}} {
		src := must(newSource(&job{Options: Options{Splits: c.splits}, Outline: outline{Chunks: c.chunks}}))(t)
		parts := src.SplitRestriction(nil, src.CreateInitialRestriction(nil))
		var at int64
		for _, part := range parts {
			if extra := part.End - part.Start - c.chunks/int64(len(parts)); part.Start != at || extra < 0 || extra > 1 {
				t.Fatalf("%+v: %v follows chunk %d", c, part, at)
			}
			at = part.End
		}
		if len(parts) != c.want || at != c.chunks {
			t.Errorf("%+v: %d ranges end at %d", c, len(parts), at)
		}
	}
}

func TestAnInstanceOpensOnce(t *testing.T) {
	var others atomic.Int64
	url := serve(t, newStore(t), func(r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/v/c/") {
			others.Add(1)
		}
		return true
	})
	fn := newReadFn(t, submit(t, url, Options{}, query(t, "time, v", "month(time) = 2"), false))
	must(readWhole(t.Context(), fn))(t)
	others.Store(0)
	if batches := must(readWhole(t.Context(), fn))(t); len(batches) == 0 || others.Load() != 0 {
		t.Errorf("a second bundle gave %d batches, with %d requests for metadata, coordinates or the index", len(batches), others.Load())
	}
}
