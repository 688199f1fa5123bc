package language

import (
	"cmp"

	"github.com/sandboxd/sandboxd/client/api"
)

// Heap has the keys of a run that size a collector's heap.
type Heap struct {
	// HeapReserve, plus HeapReserveShare of the run's memory, is what the runtime
	// needs outside the heap.
	HeapReserve      Size    `toml:"heap_reserve"`
	HeapReserveShare float64 `toml:"heap_reserve_share"`
	// GarbageShare is the part of the heap that may fill between two collections,
	// up to MaxGarbage if that is set.
	GarbageShare float64 `toml:"garbage_share"`
	MaxGarbage   Size    `toml:"max_garbage"`
}

// sizes returns the amounts of memory that follow from those keys, by placeholder.
func (h Heap) sizes(v Values) map[string]api.Size {
	room := v.Total - h.HeapReserve.Value - api.Size(float64(v.Total)*h.HeapReserveShare)
	// Under a very small limit, a runtime must still get a heap that it can start with.
	heap := min(v.Memory, max(room, v.Total/4))
	garbage := min(api.Size(float64(heap)*h.GarbageShare), cmp.Or(h.MaxGarbage.Value, heap))
	return map[string]api.Size{"heap": heap, "garbage": garbage}
}

func (l *Language) checkHeap() {
	isShare := func(x float64) bool { return x >= 0 && x <= 1 }
	l.require("run.heap_reserve", l.Run.HeapReserve.Value <= api.TiB, "must be at most 1TiB")
	l.require("run.heap_reserve_share", isShare(l.Run.HeapReserveShare), "must be from 0 to 1")
	l.require("run.garbage_share", isShare(l.Run.GarbageShare), "must be from 0 to 1")
}
