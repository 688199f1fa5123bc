package runner

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

const (
	// maxStocks bounds the kinds that are kept on demand. Each costs processes and descriptors.
	maxStocks = 16
	// stockIdle is how long a stock outlives its last use.
	stockIdle = 5 * time.Minute
	// stockYield is how long a stock must have been idle to make room for another,
	// so that too many busy kinds do not keep evicting each other.
	stockYield = 10 * time.Second
)

// Keeper builds boxes ahead, as the monitor does.
type Keeper interface {
	Keep(protocol.Kind) error
	Drop(protocol.Kind)
}

// Stocks keeps boxes ready for the kinds that are in use. It is safe for concurrent use.
type Stocks struct {
	pool Keeper
	log  *slog.Logger

	mu sync.Mutex
	// kept lists a kind until its stock is gone, so Keep and Drop never overlap.
	kept   map[protocol.Kind]*kept
	closed bool
}

type kept struct {
	image api.ImageDigest
	used  time.Time
	end   context.CancelFunc
	gone  chan struct{}
}

// NewStocks returns an empty set, which the caller closes before the pool.
func NewStocks(pool Keeper, log *slog.Logger) *Stocks {
	return &Stocks{pool: pool, log: log, kept: map[protocol.Kind]*kept{}}
}

// use never waits for a box to be built. The caller has the image pinned.
func (s *Stocks) use(kind protocol.Kind, image api.ImageDigest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch k := s.kept[kind]; {
	case k != nil:
		k.used = time.Now()
	case s.closed:
	case len(s.kept) >= maxStocks:
		s.makeRoom() // For the kind's next run.
	default:
		ctx, end := context.WithCancel(context.Background())
		k = &kept{image: image, used: time.Now(), end: end, gone: make(chan struct{})}
		s.kept[kind] = k
		go s.hold(ctx, kind, k)
	}
}

func (s *Stocks) makeRoom() {
	var oldest *kept
	for _, k := range s.kept {
		if oldest == nil || k.used.Before(oldest.used) {
			oldest = k
		}
	}
	if time.Since(oldest.used) >= stockYield {
		oldest.end()
	}
}

// hold keeps one kind of box in stock until it has been idle too long or ctx ends.
func (s *Stocks) hold(ctx context.Context, kind protocol.Kind, k *kept) {
	defer func() {
		k.end()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.kept, kind)
		close(k.gone)
	}()
	if err := s.pool.Keep(kind); err != nil {
		s.log.Warn("cannot build boxes ahead", "image", k.image, "error", err)
		return
	}
	defer s.pool.Drop(kind)
	for left := stockIdle; left > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
		s.mu.Lock()
		left = stockIdle - time.Since(k.used)
		s.mu.Unlock()
	}
}

// Forget drops the stocks of an image that no job has pinned. Its root may then be closed.
func (s *Stocks) Forget(image api.ImageDigest) {
	s.drop(func(k *kept) bool { return k.image == image })
}

// Close drops every stock, and keeps no more.
func (s *Stocks) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.drop(func(*kept) bool { return true })
	return nil
}

func (s *Stocks) drop(matches func(*kept) bool) {
	var ending []*kept
	s.mu.Lock()
	for _, k := range s.kept {
		if matches(k) {
			k.end()
			ending = append(ending, k)
		}
	}
	s.mu.Unlock()
	for _, k := range ending {
		<-k.gone
	}
}

func (r *Runner) plainKind(policy string) protocol.Kind {
	return protocol.Kind{Setup: r.Setup.Handle(), Policy: policy}
}

// KeepPlainBoxes has boxes on the host's root built ahead for every policy. The first of
// each is built at once, so that a root or a filter that the kernel refuses is found out.
func (r *Runner) KeepPlainBoxes() error {
	for _, policy := range r.Policies.Names() {
		if err := r.Monitor.Keep(r.plainKind(policy)); err != nil {
			return fmt.Errorf("seccomp policy %s: %w", policy, err)
		}
	}
	return nil
}

// DropBoxes ends every stock. A run that finds none has its box built on demand.
func (r *Runner) DropBoxes() {
	for policy := range r.Policies {
		r.Monitor.Drop(r.plainKind(policy))
	}
	r.Stocks.drop(func(*kept) bool { return true })
}
