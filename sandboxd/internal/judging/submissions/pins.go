package submissions

import (
	"cmp"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// pins holds one of the store's pins for each file, however many submissions
// need it, so that a file costs a waiting submission one pointer.
type pins struct {
	store *store.Store

	mu   sync.Mutex
	held map[api.FileID]*pin
}

type pin struct {
	id      api.FileID
	users   int
	release func()
}

// take pins all the files that it can, and returns the first failure too.
func (p *pins) take(ids []api.FileID) (taken []*pin, failure error) {
	taken = make([]*pin, 0, len(ids))
	for _, id := range ids {
		held := p.share(id, nil)
		if held == nil {
			// Not under the lock: the store may be busy hashing the file.
			release, err := p.store.Hold(id)
			if err != nil {
				failure = cmp.Or(failure, err)
				continue
			}
			held = p.share(id, release)
		}
		taken = append(taken, held)
	}
	return taken, failure
}

// share adds a user to a file's pin. If there is none, fresh becomes it, unless it is nil.
func (p *pins) share(id api.FileID, fresh func()) *pin {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.held[id]
	switch {
	case held == nil && fresh == nil:
		return nil
	case held == nil:
		held = &pin{id: id, release: fresh}
		p.held[id] = held
	case fresh != nil:
		fresh()
	}
	held.users++
	return held
}

func (p *pins) release(taken []*pin) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, held := range taken {
		if held.users--; held.users == 0 {
			delete(p.held, held.id)
			held.release()
		}
	}
}

// pinImages pins all the images that it can, and returns the first failure.
func (s *Submission) pinImages(digests []api.ImageDigest) (failure error) {
	if s.set.cfg.PinImage == nil {
		return nil
	}
	for _, digest := range digests {
		release, err := s.set.cfg.PinImage(digest)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		s.images = append(s.images, release)
	}
	return failure
}

// unpin releases the submission's files and images.
func (s *Submission) unpin() {
	s.set.pins.release(s.pins)
	for _, release := range s.images {
		release()
	}
}
