package isolate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/seccomp/filter"
)

// maxTeardowns makes Box.Close wait when the kernel falls behind.
const maxTeardowns = 32

// ErrClosed is what a closed Pool returns.
var ErrClosed = errors.New("the pool of boxes is closed")

// Config is what all of a pool's boxes share. The caller closes these after the Pool.
type Config struct {
	Cgroups cgroups.Tree
	UIDs    *UIDs
	// Stock is how many boxes Keep holds ready. Zero means two for each core, from 4 to 32.
	Stock int
	// Log hears of failures that no caller does. Nil means slog.Default.
	Log *slog.Logger
	// Observe, if set, is told how long each phase of each box took. It must be
	// quick, and safe for concurrent use.
	Observe func(Phase, time.Duration)
}

// Kind is what must be known to build a box ahead. Root and Filter are required.
type Kind struct {
	Root   *rootfs.Root
	Filter *filter.Filter
	// FixedAddresses turns address space randomisation off.
	FixedAddresses bool
	// ShortDir makes rootfs.ShortDir the working directory. Shared files appear only there.
	ShortDir bool
	// HostNetwork puts the box in the caller's network namespace. To use it, a
	// program needs a Filter that allows sockets; see seccomp.Networked.
	HostNetwork bool
	// Network, with HostNetwork, is a network namespace to use in place of the caller's.
	Network *os.File
	// Loopback gives the box a new network namespace with lo up, which no other box
	// ever has. It excludes HostNetwork. See seccomp.Filter.WithLoopback.
	Loopback bool
}

// Stats counts a pool's boxes.
type Stats struct {
	// Ready boxes wait for Take. Active ones are in use or being torn down.
	Ready, Active int
}

// Pool builds boxes. It is safe for concurrent use.
type Pool struct {
	cfg       Config
	templates *templates
	rlimits   []rlimit
	idle      idleNamespaces
	buffers   sync.Pool

	teardowns     chan struct{}
	ready, active atomic.Int64
	// boxes counts those that exist or are being built.
	boxes sync.WaitGroup

	mu     sync.Mutex
	stocks map[Kind]*stock
	closed bool
}

// NewPool returns a pool with no stock yet.
func NewPool(cfg Config) (*Pool, error) {
	if cfg.Cgroups == nil || cfg.UIDs == nil || cfg.Stock < 0 {
		return nil, errors.New("a pool needs cgroups, UIDs and a stock that is not negative")
	}
	if cfg.Stock == 0 {
		cfg.Stock = min(max(2*runtime.NumCPU(), 4), 32)
	}
	if cfg.Log == nil {
		cfg.Log = slog.Default()
	}
	if cfg.Observe == nil {
		cfg.Observe = func(Phase, time.Duration) {}
	}
	rlimits, err := fixedRlimits()
	if err != nil {
		return nil, err
	}
	return &Pool{
		cfg:       cfg,
		templates: newTemplates(cfg.UIDs),
		rlimits:   rlimits,
		buffers:   sync.Pool{New: func() any { return new(outputBuffer) }},
		teardowns: make(chan struct{}, maxTeardowns),
		stocks:    map[Kind]*stock{},
	}, nil
}

// Keep holds boxes of a kind ready from now on. It builds the first at once, so
// that a host that cannot do so is found out, and the rest in the background.
func (p *Pool) Keep(kind Kind) error {
	first, err := p.newBox(kind)
	if err != nil {
		return err
	}
	p.mu.Lock()
	wanted := !p.closed && p.stocks[kind] == nil
	if wanted {
		p.stocks[kind] = newStock(p, first)
	}
	p.mu.Unlock()
	if !wanted {
		first.Close()
	}
	return nil
}

// Drop undoes Keep. Once it and every Take of the kind have returned, the kind's
// Root may be closed.
func (p *Pool) Drop(kind Kind) {
	p.mu.Lock()
	s := p.stocks[kind]
	delete(p.stocks, kind)
	p.mu.Unlock()
	if s != nil {
		s.close()
	}
}

// Take returns a box that nothing has used, from the stock if the kind is kept.
// The caller must close it.
func (p *Pool) Take(ctx context.Context, kind Kind) (*Box, error) {
	defer p.timed(PhaseTake, time.Now())
	p.mu.Lock()
	s := p.stocks[kind]
	p.mu.Unlock()
	// Something may have killed the stock, or the template in the middle of its work.
	for tries, deadline := 0, time.Now().Add(patience); tries <= 2*p.cfg.Stock; {
		box, err := s.take(ctx)
		if box == nil && err == nil {
			box, err = p.newBox(kind)
		}
		if errors.Is(err, unix.ENOSPC) && time.Now().Before(deadline) {
			// The kernel limits namespaces, and frees those of earlier boxes in the background.
			time.Sleep(10 * time.Millisecond)
			continue
		}
		if tries++; errors.Is(err, errPeerGone) {
			continue
		} else if err != nil || !box.control.readable() {
			return box, err
		}
		box.Close()
	}
	return nil, fmt.Errorf("take a box: init: %w", errPeerGone)
}

// admit counts a box that is about to be built.
func (p *Pool) admit(kind Kind) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return ErrClosed
	}
	if kind.Root == nil || kind.Filter == nil {
		return errors.New("a box needs a root and a seccomp filter")
	}
	if kind.Loopback && kind.HostNetwork {
		return errors.New("a box cannot have both its own loopback and the host's network")
	}
	p.boxes.Add(1)
	return nil
}

// Stats returns the current counts.
func (p *Pool) Stats() Stats { return Stats{Ready: int(p.ready.Load()), Active: int(p.active.Load())} }

// Close waits until every box that was taken has been closed and torn down.
func (p *Pool) Close() error {
	p.mu.Lock()
	stocks := p.stocks
	p.stocks, p.closed = nil, true
	p.mu.Unlock()
	for _, s := range stocks {
		s.close()
	}
	p.boxes.Wait()
	p.templates.close()
	p.idle.close()
	return nil
}

// timed reports a phase that ends now.
func (p *Pool) timed(phase Phase, since time.Time) { p.cfg.Observe(phase, time.Since(since)) }
