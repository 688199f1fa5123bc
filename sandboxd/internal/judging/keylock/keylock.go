// Package keylock has a mutex for each key, so that equal work is done one at a time.
package keylock

import (
	"context"
	"sync"
)

// Locks holds memory only for the keys that are locked. The zero value is ready to use.
type Locks[K comparable] struct {
	mu   sync.Mutex
	held map[K]chan struct{}
}

// Lock waits until key is free or ctx ends.
func (k *Locks[K]) Lock(ctx context.Context, key K) (unlock func(), err error) {
	for ctx.Err() == nil {
		k.mu.Lock()
		freed, busy := k.held[key]
		if !busy {
			if k.held == nil {
				k.held = map[K]chan struct{}{}
			}
			freed = make(chan struct{})
			k.held[key] = freed
		}
		k.mu.Unlock()
		if !busy {
			return func() {
				k.mu.Lock()
				defer k.mu.Unlock()
				delete(k.held, key)
				close(freed)
			}, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}
