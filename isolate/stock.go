package isolate

import (
	"context"
	"sync"
	"time"
)

// retryBuild is how long a failed build is offered to callers before the next try.
const retryBuild = 200 * time.Millisecond

// stock holds ready boxes of one kind. Each place in it is a goroutine that
// builds a box and waits until somebody takes it.
type stock struct {
	pool      *Pool
	kind      Kind
	offers    chan offer
	closing   chan struct{}
	suppliers sync.WaitGroup
}

type offer struct {
	box *Box
	err error
}

func newStock(p *Pool, first *Box) *stock {
	s := &stock{pool: p, kind: first.kind, offers: make(chan offer), closing: make(chan struct{})}
	s.suppliers.Go(func() { s.supply(offer{box: first}) })
	for range p.cfg.Stock - 1 {
		s.suppliers.Go(func() { s.supply(s.build()) })
	}
	return s
}

func (s *stock) build() offer {
	box, err := s.pool.newBox(s.kind)
	return offer{box, err}
}

func (s *stock) supply(o offer) {
	for ; ; o = s.build() {
		var retry <-chan time.Time
		if o.err != nil {
			retry = time.After(retryBuild)
		} else {
			s.shelve(1)
		}
		select {
		case s.offers <- o:
		case <-retry:
		case <-s.closing:
			if o.box != nil {
				s.shelve(-1)
				o.box.Close()
			}
			return
		}
	}
}

// shelve moves boxes from the active count to the ready one.
func (s *stock) shelve(boxes int64) {
	s.pool.ready.Add(boxes)
	s.pool.active.Add(-boxes)
}

// take returns nothing at all from a stock that is nil or closed.
func (s *stock) take(ctx context.Context) (*Box, error) {
	if s == nil {
		return nil, ctx.Err()
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.closing:
		return nil, nil
	case o := <-s.offers:
		if o.box != nil {
			s.shelve(-1)
		}
		return o.box, o.err
	}
}

func (s *stock) close() {
	close(s.closing)
	s.suppliers.Wait()
}
