package main

import (
	"errors"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// retryNoteInterval keeps a long wait from filling the screen.
const retryNoteInterval = 15 * time.Second

// retryOption has the client say why a command stands still. A private daemon is
// not waited for, since nobody would restart it.
func (a *app) retryOption() client.Option {
	if a.daemon != nil {
		return client.WithResume(0)
	}
	var mu sync.Mutex
	var noted time.Time
	return client.WithRetryHook(func(cause error, _ time.Duration) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(noted) < retryNoteInterval {
			return
		}
		noted = time.Now()
		// Take over the line of progress, so that the note starts on an empty one.
		live := term.NewLive(a.stderr)
		live.Show(" ")
		live.Clear()
		if errors.Is(cause, client.ErrQueueFull) {
			a.notef("the daemon's queue is full; trying again")
		} else {
			a.notef("the daemon has gone away; waiting for it to come back")
		}
	})
}
