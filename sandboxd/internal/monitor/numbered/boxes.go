// Package numbered keeps numbered boxes: directories on the host that outlast their
// runs, as judges written for the isolate command line expect. A caller has a box made
// with Init, fills its directory, has programs run in it, and ends with Cleanup.
//
// ROOT and ROOT/ID are root's. The trees in ROOT/ID (box, tmp and tmp-*) are the
// owner's between runs and the box's UID's during them, so nothing in them is
// trusted. A run's mounts are copied from its caller's view, and a meter holds it to
// the box's quota.
package numbered

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/peer"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/seccomp"
)

// hangUpGrace is time to notice that a run's client has died, for a judge that
// kills it and cleans up at once.
const hangUpGrace = 200 * time.Millisecond

// Set is the boxes below one root. It is safe for concurrent use.
type Set struct {
	monitor *monitor.Monitor
	plan    protocol.NumberedPlan
	// filters are by whether a run shares its caller's network.
	filters map[bool]func() (*seccomp.Filter, error)

	mu sync.Mutex
	// root and lock are nil until the directory exists.
	root  *os.Root
	lock  *os.File
	boxes map[int64]*box
}

// box is a numbered box. Only its holder touches its files and user.
type box struct {
	name string
	// record is written by the holder under Set.mu.
	record
	// user is nil unless the box is complete.
	user *isolate.User
	// overran says that a run has passed the quota since the last reset.
	overran bool
	// holder is nil while the box is idle. Set.mu guards it.
	holder *holder
}

type holder struct {
	// ending is closed once a run has been told to stop, and done once the box is idle.
	ending <-chan struct{}
	done   chan struct{}
}

// Open takes over the boxes that exist. It makes nothing before the first Init.
func Open(m *monitor.Monitor) monitor.Numbered {
	s := &Set{monitor: m, plan: m.Plan().Numbered, filters: map[bool]func() (*seccomp.Filter, error){}, boxes: map[int64]*box{}}
	for _, networked := range []bool{false, true} {
		s.filters[networked] = sync.OnceValues(func() (*seccomp.Filter, error) { return seccomp.Metered(networked) })
	}
	// A daemon that is not used for such boxes must start whatever the root is like.
	if err := s.attach(false); err != nil {
		m.Log.Warn("numbered boxes are unavailable", "error", err)
	}
	return s
}

// Close leaves the boxes for the next daemon. No call may be in progress.
func (s *Set) Close() error {
	if s.root == nil {
		return nil
	}
	return errors.Join(s.root.Close(), s.lock.Close())
}

// Init makes a box for its caller, or empties it.
func (s *Set) Init(_ context.Context, q protocol.InitNumbered) (info protocol.NumberedInfo, err error) {
	who, id, err := s.identify(q.Box)
	if err != nil {
		return info, err
	}
	b, err := s.hold(context.Background(), who, id, true)
	if err != nil {
		return info, err
	}
	defer s.release(id, b)
	if err := s.erase(who, b); err != nil {
		return info, err
	}
	b.overran = false
	if err := s.create(who, b, q.Quota); err != nil {
		return info, fmt.Errorf("make %s: %w", s.path(b), err)
	}
	return s.info(b), nil
}

// Cleanup removes a box, if it exists.
func (s *Set) Cleanup(_ context.Context, q protocol.CleanupNumbered) (wire.None, error) {
	who, id, err := s.identify(q.Box)
	if err == nil {
		err = s.cleanup(who, id)
	}
	return wire.None{}, err
}

func (s *Set) cleanup(who peer.Peer, id int64) error {
	b, err := s.hold(context.Background(), who, id, false)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == string(api.CodeNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer s.release(id, b)
	if err := s.erase(who, b); err != nil {
		return err
	}
	b.user.Release()
	b.user = nil
	return nil
}

// Find describes a box.
func (s *Set) Find(_ context.Context, q protocol.FindNumbered) (info protocol.NumberedInfo, err error) {
	who, id, err := s.identify(q.Box)
	if err != nil {
		return info, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	b, err := s.find(who, id, false)
	if err != nil {
		return info, err
	}
	return s.info(b), nil
}

func (s *Set) info(b *box) protocol.NumberedInfo {
	return protocol.NumberedInfo{Path: s.path(b), Quota: protocol.Quota(s.quota(b))}
}

func (s *Set) path(b *box) string { return filepath.Join(s.plan.Root, b.name) }

// find needs s.mu.
func (s *Set) find(who peer.Peer, id int64, add bool) (*box, error) {
	if err := s.attach(add); err != nil {
		return nil, err
	}
	b := s.boxes[id]
	switch {
	case b != nil && who.UID != 0 && who.UID != b.Owner:
		return nil, refuse(api.CodeForbidden, "box %d belongs to a different user (uid %d)", id, b.Owner)
	case b != nil:
		return b, nil
	case !add:
		return nil, refuse(api.CodeNotFound, "box %d has not been initialised", id)
	case len(s.boxes) >= s.plan.MaxBoxes:
		return nil, refuse(api.CodeTooLarge, "there are %d boxes, as many as isolate.max_boxes allows: clean some up", len(s.boxes))
	}
	b = &box{name: strconv.FormatInt(id, 10), record: record{Owner: who.UID}}
	// What another program left here may be anybody's.
	if err := s.root.Remove(b.name); err != nil && !errors.Is(err, fs.ErrNotExist) && who.UID != 0 {
		return nil, refuse(api.CodeForbidden, "%s was not made by this daemon: root must remove it", s.path(b))
	}
	s.boxes[id] = b
	return b, nil
}

// hold reserves a box for one operation, which is a run if ctx can end.
func (s *Set) hold(ctx context.Context, who peer.Peer, id int64, add bool) (*box, error) {
	for {
		s.mu.Lock()
		b, err := s.find(who, id, add)
		if err != nil {
			s.mu.Unlock()
			return nil, err
		}
		other := b.holder
		if other == nil {
			b.holder = &holder{ending: ctx.Done(), done: make(chan struct{})}
			s.mu.Unlock()
			return b, nil
		}
		s.mu.Unlock()
		select {
		case <-other.done:
		case <-other.ending:
			<-other.done
		case <-time.After(hangUpGrace):
			return nil, refuse(api.CodeInUse, "box %d is currently in use", id)
		}
	}
}

func (s *Set) release(id int64, b *box) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.user == nil {
		delete(s.boxes, id)
	}
	close(b.holder.done)
	b.holder = nil
}

func refuse(code api.ErrorCode, format string, args ...any) error {
	return &wire.Error{Code: string(code), Message: fmt.Sprintf(format, args...)}
}

func invalid(field, format string, args ...any) error {
	return &wire.Error{Code: string(api.CodeInvalidRequest), Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}
