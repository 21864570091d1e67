package collector

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

var sink []byte

func TestFollow(t *testing.T) {
	if tunedByUser {
		t.Skip("the environment tunes the collector")
	}
	const budget = 32 << 20
	runtime.GC() // ends any collection that is under way
	Follow(budget)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 16 {
		sink = make([]byte, 1<<20)
	}
	if runtime.ReadMemStats(&after); after.NumGC != before.NumGC {
		t.Errorf("a short job ran %d collections", after.NumGC-before.NumGC)
	}

	await := func(what string, holds func(limit int64) bool) {
		t.Helper()
		for range 20_000 {
			if runtime.GC(); holds(debug.SetMemoryLimit(-1)) {
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
		t.Fatalf("the limit is %d, want it %s", debug.SetMemoryLimit(-1), what)
	}
	const chunk = 8 * budget
	sink = make([]byte, chunk)
	await("above a chunk that exceeds the budget", func(limit int64) bool { return limit > chunk })
	sink = nil
	await("back near the budget", func(limit int64) bool { return limit > budget && limit < 2*budget+runtimeRoom })
}
