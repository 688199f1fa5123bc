package build

import (
	"context"
	"sync"
)

// keyLocks is a mutex for each key, for which waiting can be cancelled.
type keyLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (k *keyLocks) lock(ctx context.Context, key string) (unlock func(), err error) {
	for ctx.Err() == nil {
		k.mu.Lock()
		freed, busy := k.held[key]
		if !busy {
			if k.held == nil {
				k.held = map[string]chan struct{}{}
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
