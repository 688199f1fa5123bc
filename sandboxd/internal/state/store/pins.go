package store

import (
	"errors"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Pins keeps all that one piece of work needs from being deleted, at the cost of
// a pointer for each file and no descriptor. The zero value holds nothing. It is
// not safe for concurrent use.
type Pins struct {
	store  *Store
	files  []*entry
	others []func()
}

// Pin adds an intact file to p, and returns its size.
func (s *Store) Pin(p *Pins, id api.FileID) (size api.Size, err error) {
	err = s.locked("pin", id, func(e *entry) error {
		loc, err := s.use(id, e)
		if err == nil {
			size = loc.size
			s.pin(p, e)
		}
		return err
	})
	return size, err
}

// Hold is Pin for a file that is needed later. It does not look at the disk, so it
// also protects a file that is damaged or missing now and is uploaded again.
func (s *Store) Hold(p *Pins, id api.FileID) error {
	return s.locked("pin", id, func(e *entry) error {
		s.pin(p, e)
		return nil
	})
}

func (s *Store) pin(p *Pins, e *entry) {
	s.adjust(e, 0, 1)
	p.store, p.files = s, append(p.files, e)
}

// Add takes over a pin on something outside the store, such as an image.
func (p *Pins) Add(release func()) { p.others = append(p.others, release) }

// Release drops every pin. Further calls do nothing.
func (p *Pins) Release() {
	for _, e := range p.files {
		p.store.adjust(e, 0, -1)
	}
	for _, release := range p.others {
		release()
	}
	*p = Pins{}
}

// Repairs counts the uploads that have repaired a file since it was pinned.
func (s *Store) Repairs(id api.FileID) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.busy[id]; e != nil {
		return e.repairs
	}
	return 0
}

func (s *Store) isPinned(e *entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return e.pins > 0
}

// FieldError words err for the request field that names id. A missing file
// becomes an *api.Error.
func FieldError(field string, id api.FileID, err error) error {
	if errors.Is(err, ErrNotFound) {
		return refuse.Field(api.CodeNotFound, field+".id", "%s is not in the store", id)
	}
	return fmt.Errorf("%s: %w", field, err)
}
