package submissions

import "sync"

type tenantKey struct{ tenant, key string }

// keyLocks makes requests with the same idempotency key take turns.
type keyLocks struct {
	mu   sync.Mutex
	held map[tenantKey]chan struct{}
}

func (k *keyLocks) lock(key tenantKey) (unlock func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for other := k.held[key]; other != nil; other = k.held[key] {
		k.mu.Unlock()
		<-other
		k.mu.Lock()
	}
	if k.held == nil {
		k.held = map[tenantKey]chan struct{}{}
	}
	own := make(chan struct{})
	k.held[key] = own
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.held, key)
		close(own)
	}
}
