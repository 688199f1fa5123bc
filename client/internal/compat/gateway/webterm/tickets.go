package webterm

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const (
	ticketLife = 30 * time.Second
	// maxTickets bounds a token's unused tickets and open sockets together.
	maxTickets = 1024
)

// tickets holds those that are not yet used. The zero value is ready.
type tickets struct {
	mu sync.Mutex
	// unused is by digest, so that the time of a look-up tells nothing of a secret.
	unused map[[sha256.Size]byte]ticket
	held   map[*gateway.Caller]int
}

type ticket struct {
	grant
	caller *gateway.Caller
	expiry *time.Timer
}

func (t *tickets) issue(caller *gateway.Caller, g grant) (secret string, expires time.Time, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unused == nil {
		t.unused, t.held = map[[sha256.Size]byte]ticket{}, map[*gateway.Caller]int{}
	}
	if t.held[caller] >= maxTickets {
		return "", expires, fmt.Errorf("this token has %d unused tickets and open sockets, which is the most", maxTickets)
	}
	t.held[caller]++
	secret = rand.Text()
	t.unused[sha256.Sum256([]byte(secret))] = ticket{grant: g, caller: caller, expiry: time.AfterFunc(ticketLife, func() {
		if expired, ok := t.redeem(secret); ok {
			t.release(expired)
		}
	})}
	return secret, time.Now().Add(ticketLife), nil
}

// redeem uses up a ticket, which counts against its token until it is released.
func (t *tickets) redeem(secret string) (_ ticket, ok bool) {
	digest := sha256.Sum256([]byte(secret))
	t.mu.Lock()
	defer t.mu.Unlock()
	found, ok := t.unused[digest]
	if ok {
		delete(t.unused, digest)
		found.expiry.Stop()
	}
	return found, ok
}

func (t *tickets) release(used ticket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held[used.caller]--
}
