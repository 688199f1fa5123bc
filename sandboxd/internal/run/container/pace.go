package container

import (
	"time"

	"golang.org/x/time/rate"
)

// No limit of a container covers the daemon's work on its output, so the reads are paced.
// A command that writes faster waits, and its small writes are read together.
const (
	deliveriesPerSecond = 2000
	dropsPerSecond      = 500
)

// pace is shared by all the streams of a container.
type pace struct {
	// Background processes have a limiter of their own, so that they hold up no terminal.
	deliveries, drops *rate.Limiter
	// lingering has an entry for each pipe that is drained after its command has ended.
	lingering chan struct{}
}

func newPace() *pace {
	return &pace{
		deliveries: rate.NewLimiter(deliveriesPerSecond, deliveriesPerSecond),
		drops:      rate.NewLimiter(dropsPerSecond, dropsPerSecond),
		lingering:  make(chan struct{}, maxLingering),
	}
}

// takeTurn needs no way to be interrupted, since the readers that can be ahead are few.
func takeTurn(reads *rate.Limiter) { time.Sleep(reads.Reserve().Delay()) }
