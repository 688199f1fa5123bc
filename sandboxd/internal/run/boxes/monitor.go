// Package boxes is the server's way to the root monitor, which builds every box.
//
//	box, err := monitor.NewBox(protocol.Kind{Policy: protocol.DefaultPolicy}, nil, files)
//	defer box.Close()
//	ran, err := box.Run(ctx, protocol.Run{Program: program}, stdout, stderr)
//
// It needs no cgo, so the race detector sees all that stands on it.
package boxes

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/rpc"
)

// Monitor is safe for concurrent use.
type Monitor struct {
	Client *rpc.Client
	// OnPhase, if set, hears how long each phase of each box took.
	OnPhase func(boxapi.Phase, time.Duration)
}

// Call is rpc.Call, with a refusal as an *api.Error.
func Call[R any](ctx context.Context, m *Monitor, request wire.Request[R]) (R, error) {
	reply, err := rpc.Call(ctx, m.Client, request)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code != "" {
		err = &api.Error{Code: api.ErrorCode(refusal.Code), Field: refusal.Field, Message: refusal.Message}
	}
	return reply, err
}

// Ask is Call for a request that is not worth cancelling.
func Ask[R any](m *Monitor, request wire.Request[R]) (R, error) {
	return Call(context.Background(), m, request)
}

// Release does not wait for the monitor.
func (m *Monitor) Release(handle protocol.Handle) { m.Client.Tell(protocol.Release{Handle: handle}) }

// User is a leased UID, whose number only the monitor knows.
type User struct {
	monitor *Monitor
	handle  protocol.Handle
}

// LeaseUser returns a user that the caller must release.
func (m *Monitor) LeaseUser() (*User, error) {
	handle, err := Ask(m, protocol.LeaseUser{})
	if err != nil {
		return nil, err
	}
	return &User{m, handle}, nil
}

// Release ends the lease.
func (u *User) Release() { u.monitor.Release(u.handle) }

// Keep has boxes of a kind built ahead.
func (m *Monitor) Keep(kind protocol.Kind) error {
	_, err := Ask(m, protocol.Stock{Kind: kind, Keep: true})
	return err
}

// Drop undoes Keep.
func (m *Monitor) Drop(kind protocol.Kind) {
	_, _ = Ask(m, protocol.Stock{Kind: kind}) // It fails only if the stock is gone already.
}

// Pipe returns a blocking pipe that a program can also reopen by name.
func (m *Monitor) Pipe() (r, w *os.File, err error) {
	ends, err := Ask(m, protocol.Pipe{})
	if err != nil {
		return nil, nil, err
	}
	return ends[0], ends[1], nil
}

// Count says what the monitor holds.
func (m *Monitor) Count(dyingCgroups bool) (protocol.Counts, error) {
	counts, err := Ask(m, protocol.Count{Dying: dyingCgroups})
	m.report(counts.Timings)
	return counts, err
}

func (m *Monitor) report(timings []protocol.Timing) {
	for i := 0; i < len(timings) && m.OnPhase != nil; i++ {
		m.OnPhase(timings[i].Phase, timings[i].Took)
	}
}

// Tree returns the name by which the monitor knows an image.
func Tree(digest api.ImageDigest) string { return strings.TrimPrefix(string(digest), "sha256:") }

// Trees are the monitor's part in keeping images.
type Trees struct{ *Monitor }

// Seal makes a tree unchangeable.
func (t Trees) Seal(tree string) error {
	_, err := Ask(t.Monitor, protocol.SealImage{Image: tree})
	return err
}

// Open opens an entry of a sealed tree, or returns nil if there is none.
func (t Trees) Open(tree, name string) (*os.File, error) {
	return Ask(t.Monitor, protocol.OpenInImage{Image: tree, Name: name})
}

// Remove deletes a tree, if it exists.
func (t Trees) Remove(tree string) error {
	_, err := Ask(t.Monitor, protocol.RemoveImage{Image: tree})
	return err
}
