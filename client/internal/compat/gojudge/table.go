package gojudge

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Bounds on one caller's table.
const (
	maxFileIDs = 65536
	// maxInline bounds the small files that are kept in memory. Further ones go to the daemon.
	maxInline = 32 * api.MiB
	// forgottenAfter is how long an id must have been unused for a full table to drop it.
	forgottenAfter = time.Hour
)

// table holds one caller's file ids. They are random, while the daemon's are digests that equal
// files share. So deleting an id drops only its entry, and the daemon's retention frees the bytes.
type table struct {
	mu      sync.Mutex
	entries map[string]*entry
	inline  api.Size
}

type entry struct {
	content
	name string
	used time.Time
}

// hasRoomInline may be wrong by the few files that are being added at once.
func (t *table) hasRoomInline(size api.Size) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.inline+size <= maxInline
}

func (t *table) add(name string, c content, now time.Time) (id string, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.entries) >= maxFileIDs {
		for id, e := range t.entries {
			if now.Sub(e.used) > forgottenAfter {
				t.drop(id)
			}
		}
	}
	if len(t.entries) >= maxFileIDs {
		return "", refusal{http.StatusInsufficientStorage, fmt.Sprintf("%d file ids are in use, which is the most: delete some", maxFileIDs)}
	}
	if t.entries == nil {
		t.entries = map[string]*entry{}
	}
	id = rand.Text()
	t.entries[id] = &entry{c, name, now}
	t.inline += api.Size(len(c.inline))
	return id, nil
}

func (t *table) get(id string) (_ entry, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[id]
	if e == nil {
		return entry{}, false
	}
	e.used = time.Now()
	return *e, true
}

func (t *table) remove(id string) (found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.drop(id)
}

func (t *table) drop(id string) (found bool) {
	e, found := t.entries[id]
	if found {
		t.inline -= api.Size(len(e.inline))
		delete(t.entries, id)
	}
	return found
}

// names returns each file's name by its id.
func (t *table) names() map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	names := make(map[string]string, len(t.entries))
	for id, e := range t.entries {
		names[id] = e.name
	}
	return names
}
