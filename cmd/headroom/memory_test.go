package main

import "testing"

func TestTheHeapGrowsLessAsItFills(t *testing.T) {
	for live, want := range map[uint64]int{0: 2500, roomyHeap / 2: 100, roomyHeap - 1: 25, 10 * roomyHeap: 50} {
		if got := growthPercent(live); got != want {
			t.Errorf("with %d bytes live: got %d%%, want %d%%", live, got, want)
		}
	}
}
