package isolate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/rootfs"
)

const (
	// maxTeardowns makes Box.Close wait when the kernel falls behind.
	maxTeardowns = 32
	// retryBuild is how long a failed build is offered to callers before the next try.
	retryBuild = 200 * time.Millisecond
)

// ErrClosed is what Take returns from a closed Pool.
var ErrClosed = errors.New("the pool of boxes is closed")

// Config is what boxes are made of. The caller closes these after the Pool.
type Config struct {
	Root    *rootfs.Root
	Cgroups cgroups.Tree
	UIDs    *UIDs
	// Stock is how many boxes are kept ready. Zero means two for each core, from 4 to 32.
	Stock int
	// Log hears of failures that no caller does. Nil means slog.Default.
	Log *slog.Logger
}

// Stats counts a pool's boxes.
type Stats struct {
	// Ready boxes wait for Take. Active ones are in use or being torn down.
	Ready, Active int
}

// Pool builds boxes ahead of demand. It is safe for concurrent use.
type Pool struct {
	cfg      Config
	template template
	build    []byte // the request for one box
	rlimits  []rlimit
	networks networks
	buffers  sync.Pool

	offers        chan offer
	closing       chan struct{}
	teardowns     chan struct{}
	ready, active atomic.Int64
	// work counts the builders and the boxes that exist.
	work      sync.WaitGroup
	closeOnce sync.Once
}

type offer struct {
	box *Box
	err error
}

// NewPool builds one box, so that a host that cannot do so is found out at once,
// and the rest of the stock in the background.
func NewPool(cfg Config) (*Pool, error) {
	if cfg.Root == nil || cfg.Cgroups == nil || cfg.UIDs == nil || cfg.Stock < 0 {
		return nil, errors.New("a pool needs a root, cgroups, UIDs and a stock that is not negative")
	}
	if cfg.Stock == 0 {
		cfg.Stock = min(max(2*runtime.NumCPU(), 4), 32)
	}
	if cfg.Log == nil {
		cfg.Log = slog.Default()
	}
	p := &Pool{
		cfg:       cfg,
		template:  template{lease: cfg.UIDs.file},
		buffers:   sync.Pool{New: func() any { return new(outputBuffer) }},
		offers:    make(chan offer),
		closing:   make(chan struct{}),
		teardowns: make(chan struct{}, maxTeardowns),
	}
	var err error
	if p.build, err = encodeBuild(rootfs.BoxSteps()); err != nil {
		return nil, err
	}
	if p.rlimits, err = fixedRlimits(); err != nil {
		return nil, err
	}
	first, err := p.newBox()
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	p.work.Go(func() { p.supply(offer{box: first}) })
	for range cfg.Stock - 1 {
		p.work.Go(func() { p.supply(p.nextOffer()) })
	}
	return p, nil
}

func (p *Pool) nextOffer() offer {
	box, err := p.newBox()
	return offer{box, err}
}

// supply keeps one place in the stock filled.
func (p *Pool) supply(o offer) {
	for ; ; o = p.nextOffer() {
		var retry <-chan time.Time
		if o.err != nil {
			retry = time.After(retryBuild)
		} else {
			p.ready.Add(1)
		}
		select {
		case p.offers <- o:
		case <-retry:
		case <-p.closing:
			if o.box != nil {
				p.claim(o.box).Close()
			}
			return
		}
	}
}

func (p *Pool) claim(box *Box) *Box {
	p.active.Add(1)
	p.ready.Add(-1)
	return box
}

// Take returns a box that nothing has used. The caller must close it.
func (p *Pool) Take(ctx context.Context) (*Box, error) {
	// Something may have killed the stock, or the template in the middle of its work.
	for range 2*p.cfg.Stock + 1 {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-p.closing:
			return nil, ErrClosed
		case o := <-p.offers:
			if errors.Is(o.err, errPeerGone) {
				continue
			} else if o.err != nil {
				return nil, o.err
			}
			if box := p.claim(o.box); !box.control.readable() {
				return box, nil
			}
			o.box.Close()
		}
	}
	return nil, fmt.Errorf("take a box: init: %w", errPeerGone)
}

// Stats returns the current counts.
func (p *Pool) Stats() Stats { return Stats{Ready: int(p.ready.Load()), Active: int(p.active.Load())} }

// Close waits until every box that was taken has been closed and torn down.
func (p *Pool) Close() error {
	p.closeOnce.Do(func() {
		close(p.closing)
		p.work.Wait()
		p.template.close()
		p.networks.close()
	})
	return nil
}
