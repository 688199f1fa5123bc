package metrics

import (
	"errors"
	"sync"
	"time"
)

const (
	// restFactor keeps a measurement to a fiftieth of one core, however often it is asked for.
	restFactor = 50
	maxRest    = 5 * time.Minute
	// maxWait is how long a caller waits before it takes the previous value.
	maxWait = 500 * time.Millisecond
)

var errNotMeasured = errors.New("not measured yet")

// Cached wraps a measurement that can be slow. A value is reused for fifty times
// as long as it took to get, so a cheap one is always fresh. Only one measurement
// runs at a time, and nobody waits more than half a second for it.
func Cached[T any](measure func() (T, error)) func() (T, error) {
	return (&cache[T]{measure: measure, err: errNotMeasured}).get
}

type cache[T any] struct {
	measure func() (T, error)

	mu      sync.Mutex
	value   T
	err     error
	expires time.Time
	// done is set while a measurement runs, and closed when it ends.
	done chan struct{}
}

func (c *cache[T]) get() (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.done == nil && !time.Now().Before(c.expires) {
		c.done = make(chan struct{})
		go c.refresh()
	}
	if done := c.done; done != nil {
		c.mu.Unlock()
		select {
		case <-done:
		case <-time.After(maxWait):
		}
		c.mu.Lock()
	}
	return c.value, c.err
}

func (c *cache[T]) refresh() {
	start := time.Now()
	value, err := c.measure()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.value, c.err = value, err
	c.expires = time.Now().Add(min(restFactor*time.Since(start), maxRest))
	close(c.done)
	c.done = nil
}
