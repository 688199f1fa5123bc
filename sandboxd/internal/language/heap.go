package language

import "github.com/sandboxd/sandboxd/client/api"

// Heap has the keys of a run that size a collector's heap.
type Heap struct{}

// size returns the value of a placeholder that depends on those keys.
func (Heap) size(string, Values) (api.Size, bool) { return 0, false }
