package monitor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

const maxHandles = 1 << 16

// Held is something that the server has a handle for. A request that found it earlier may
// still be using it when Release is called.
type Held interface{ Release() error }

// Handles are never used twice. The zero value is ready, and safe for concurrent use.
type Handles struct {
	mu   sync.Mutex
	last protocol.Handle
	held map[protocol.Handle]Held
}

// Add takes over held, and releases it if the server has too many.
func (h *Handles) Add(held Held) (protocol.Handle, error) {
	h.mu.Lock()
	if len(h.held) >= maxHandles {
		h.mu.Unlock()
		return 0, errors.Join(fmt.Errorf("the server already holds %d handles", maxHandles), held.Release())
	}
	defer h.mu.Unlock()
	if h.held == nil {
		h.held = map[protocol.Handle]Held{}
	}
	h.last++
	h.held[h.last] = held
	return h.last, nil
}

// Find returns what a handle stands for, if that is a T.
func Find[T any](h *Handles, handle protocol.Handle) (T, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	held, ok := h.held[handle].(T)
	if !ok {
		return held, fmt.Errorf("handle %d has been released, or is of another kind", handle)
	}
	return held, nil
}

func (h *Handles) release(_ context.Context, q protocol.Release) (none wire.None, err error) {
	h.mu.Lock()
	held := h.held[q.Handle]
	delete(h.held, q.Handle)
	h.mu.Unlock()
	if held != nil {
		err = held.Release()
	}
	return none, err
}

// releaseAll follows the last request.
func (h *Handles) releaseAll() (err error) {
	for _, held := range h.held {
		err = errors.Join(err, held.Release())
	}
	h.held = nil
	return err
}
