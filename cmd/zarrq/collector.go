package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// garbageRoom is the most garbage that a small heap gathers between two
	// collections. A short query allocates less, and so runs none.
	garbageRoom = 64 << 20
	// runtimeRoom is for what no budget counts: stacks, metadata, encoders.
	runtimeRoom = 48 << 20
	// smallestHeap is the heap that the runtime applies its percentage to
	// when less is live.
	smallestHeap = 4 << 20
)

// tuneCollector makes the process's memory follow the budget, unless the
// environment tunes the garbage collector.
//
// Fixed settings would not do. A percentage that spares a short query lets a
// full heap grow many times over, and a limit makes the collector run without
// pause once a single chunk is larger. So both follow what each collection
// finds live.
func tuneCollector(budget int64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	var adjust func(live int64)
	adjust = func(live int64) {
		percent, limit := collectorSettings(budget, live)
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
		// The next collection finds this object dead.
		runtime.AddCleanup(new(*byte), func(struct{}) { adjust(liveHeap()) }, struct{}{})
	}
	adjust(0)
}

func collectorSettings(budget, live int64) (percent int, limit int64) {
	percent = int(max(100*garbageRoom/max(live, smallestHeap), 50))
	needed := max(budget, live)
	return percent, needed + needed/4 + runtimeRoom
}

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
