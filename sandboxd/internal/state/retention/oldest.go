package retention

import (
	"math"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// bandsPerDoubling makes a band of ages about 1% wide.
const bandsPerDoubling = 64

// oldest picks the oldest of any number of things in constant memory. One pass
// adds each thing, plan says how much must go, and a second pass asks of each.
// Things in one band of ages go in the order of that pass.
type oldest struct {
	// bytes is by band. An age in milliseconds has fewer than 44 bits.
	bytes [44 * bandsPerDoubling]api.Size
	// All in the bands older than edge is removed, and quota bytes of the band edge itself.
	edge  int
	quota api.Size
}

func band(age time.Duration) int {
	return int(bandsPerDoubling * math.Log2(float64(max(age.Milliseconds(), 1))))
}

func (o *oldest) add(age time.Duration, size api.Size) { o.bytes[band(age)] += size }

func (o *oldest) plan(excess api.Size) {
	o.edge, o.quota = len(o.bytes)-1, excess
	for o.edge > 0 && o.quota > o.bytes[o.edge] {
		o.quota -= o.bytes[o.edge]
		o.edge--
	}
}

func (o *oldest) takes(age time.Duration, size api.Size) bool {
	if b := band(age); b != o.edge {
		return b > o.edge
	}
	if o.quota <= 0 {
		return false
	}
	o.quota -= size
	return true
}
