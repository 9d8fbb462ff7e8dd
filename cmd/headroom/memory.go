package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyHeap is what the heap may always grow to. Most runs never reach it, and so never collect.
const roomyHeap = 104 << 20

// paceCollector replaces Go's rule of letting the heap double, unless the user has set a pace. Nearly all of a
// snapshot lives to the end, so collecting a small heap finds nothing, and doubling a large one wastes memory.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		repace()
	}
}

// repace runs again after each collection.
func repace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), func(struct{}) { repace() }, struct{}{})
}

// growthPercent is how far the heap may grow past what is live.
func growthPercent(live uint64) int {
	// The runtime takes a smaller heap to be this large.
	const smallestHeap = 4 << 20
	if live >= roomyHeap*5/4 {
		return 50
	}
	return max(int(100*roomyHeap/max(live, smallestHeap))-100, 25)
}
