package judge0

import (
	"container/list"
	"crypto/rand"
	"fmt"
	"sync"
	"time"
)

const (
	maxKeptBytes = 256 << 20
	// overheadBytes is charged to each submission, which bounds their number too.
	overheadBytes = 4 << 10
)

// submission is a request and its progress. It is passed by value.
type submission struct {
	*validRequest
	outcome
	token             string
	created, finished time.Time
}

func (s submission) size() int {
	n := overheadBytes + len(s.stdout) + len(s.stderr) + len(s.compileOutput) + len(s.message)
	for _, field := range []scalar{s.SourceCode, s.Stdin, s.ExpectedOutput, s.AdditionalFiles} {
		n += len(field.text)
	}
	return n
}

type entry struct {
	submission
	charged int
	// place is in store.finished, once the submission is.
	place *list.Element
}

// store holds submissions in memory. The finished ones leave oldest first.
type store struct {
	keep time.Duration
	most int

	mu       sync.Mutex
	byToken  map[string]*entry
	finished list.List // of *entry
	used     int
}

func newStore(keep time.Duration, most int) *store {
	return &store{keep: keep, most: most, byToken: map[string]*entry{}}
}

// add reports whether there was room for the request, plus workBytes while it runs.
func (s *store) add(o *validRequest, workBytes int) (submission, bool) {
	e := &entry{submission: submission{validRequest: o, outcome: outcome{status: inQueue}, token: newToken(), created: time.Now()}}
	e.charged = e.size() + workBytes
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trim(e.charged); s.used+e.charged > s.most {
		return submission{}, false
	}
	s.byToken[e.token], s.used = e, s.used+e.charged
	return e.submission, true
}

func (s *store) start(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byToken[token].status = processing
}

func (s *store) finish(token string, result outcome) submission {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.byToken[token]
	e.outcome, e.finished = result, time.Now()
	s.used += e.size() - e.charged
	e.charged = e.size()
	s.trim(0)
	e.place = s.finished.PushBack(e)
	return e.submission
}

func (s *store) get(token string) (submission, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trim(0)
	if e, ok := s.byToken[token]; ok {
		return e.submission, true
	}
	return submission{}, false
}

// remove drops a submission if it has finished.
func (s *store) remove(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e, ok := s.byToken[token]; ok && e.place != nil {
		s.drop(e)
	}
}

// trim drops what has expired, and then as much as it takes to have room.
func (s *store) trim(room int) {
	for s.finished.Len() > 0 {
		oldest := s.finished.Front().Value.(*entry)
		if s.used+room <= s.most && time.Since(oldest.finished) < s.keep {
			return
		}
		s.drop(oldest)
	}
}

func (s *store) drop(e *entry) {
	s.finished.Remove(e.place)
	delete(s.byToken, e.token)
	s.used -= e.charged
}

// newToken returns a version 4 UUID.
func newToken() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
