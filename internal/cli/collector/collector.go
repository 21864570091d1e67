// Package collector tunes the garbage collector for a command that runs one
// job. It changes nothing if GOGC or GOMEMLIMIT is set.
package collector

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

var tunedByUser = os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != ""

// The cloud SDKs allocate enough at start to set off a collection before main.
// With so few imports, this package is initialised ahead of most of them.
func init() {
	if !tunedByUser {
		debug.SetGCPercent(percent(0))
	}
}

// Follow makes the process's memory follow a budget in bytes from now on.
//
// Fixed settings would not do. A percentage that spares a short query lets a
// full heap grow many times over, and a limit makes the collector run without
// pause once a single chunk is larger. So both follow what each collection
// finds live.
func Follow(budget int64) {
	if !tunedByUser {
		adjust(budget, 0)
	}
}

func adjust(budget, live int64) {
	debug.SetGCPercent(percent(live))
	needed := max(budget, live)
	debug.SetMemoryLimit(needed + needed/4 + runtimeRoom)
	// The next collection finds this object dead.
	runtime.AddCleanup(new(*byte), func(budget int64) { adjust(budget, liveHeap()) }, budget)
}

func percent(live int64) int {
	return int(max(100*garbageRoom/max(live, smallestHeap), 50))
}

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
