// Package terminal keeps the terminals of workspaces that outlast their connections,
// and their recordings.
//
//	viewer, err := set.Open(session, workspaceID, &api.TerminalSpec{Name: "main", Record: true})
//	defer viewer.Close() // The terminal goes on.
//	event, err := viewer.Next()
//
// The caller has checked that the workspace may be used. A terminal is referred to by
// its id, or by its name, which means the newest with that name. A request is refused
// with an *api.Error; any other error is ours.
package terminal

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

// Why a terminal is hung up on. Its viewers are told.
var (
	errClosed   = errors.New("the terminal was closed")
	errEvicted  = errors.New("the terminal had no name and no viewer, and made room for a new one")
	errShutDown = errors.New("the daemon is shutting down")
)

// Set holds the terminals of all workspaces.
type Set struct {
	log *slog.Logger
	// life ends with Close.
	life context.Context
	end  context.CancelCauseFunc
	// users counts the calls under way and the running terminals.
	users sync.WaitGroup

	mu sync.Mutex
	// groups has only those in use, so a deleted workspace leaves nothing here.
	groups map[string]*group
}

// NewSet returns an empty set. The caller closes it.
func NewSet(log *slog.Logger) *Set {
	s := &Set{log: log, groups: map[string]*group{}}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Close hangs up on every terminal, and returns once their recordings are complete.
func (s *Set) Close() {
	s.mu.Lock()
	s.end(errShutDown)
	s.mu.Unlock()
	s.users.Wait()
}

// Open starts a terminal through a session of the workspace, which it does not keep.
// It returns a viewer that has missed none of a new terminal's output.
func (s *Set) Open(session *workspace.Session, workspaceID string, spec *api.TerminalSpec) (*Viewer, error) {
	if err := api.CheckTerminalName(spec.Name); err != nil && (spec.Name != "" || spec.Reuse) {
		return nil, refuse.Invalid("name", "%v", err)
	}
	return inGroup(s, workspaceID, func(g *group) (*Viewer, error) { return g.open(session, spec) })
}

// Attach adds a viewer to a running terminal.
func (s *Set) Attach(workspaceID, ref string, readOnly bool) (*Viewer, error) {
	return inGroup(s, workspaceID, func(g *group) (*Viewer, error) {
		found, t, err := g.find(ref)
		if err != nil {
			return nil, err
		} else if t == nil {
			return nil, hasEnded(found.ID)
		}
		return t.attach(readOnly)
	})
}

// List describes the terminals that run or have a recording, oldest first.
func (s *Set) List(workspaceID string) ([]api.Terminal, error) {
	return inGroup(s, workspaceID, func(g *group) ([]api.Terminal, error) { return g.list(), nil })
}

// HangUp returns once a terminal has ended. Its recording stays.
func (s *Set) HangUp(workspaceID, ref string) error {
	t, err := inGroup(s, workspaceID, func(g *group) (*terminal, error) {
		_, t, err := g.find(ref)
		return t, err
	})
	if t != nil {
		t.hangUp(errClosed)
		<-t.done
	}
	return err
}

// Recording opens a terminal's recording as it is now, and returns its size.
func (s *Set) Recording(workspaceID, ref string) (content io.ReadCloser, size api.Size, err error) {
	content, err = inGroup(s, workspaceID, func(g *group) (io.ReadCloser, error) {
		found, err := g.findRecorded(ref)
		if err != nil {
			return nil, err
		}
		size = found.Recording.Size
		return g.folder.open(found)
	})
	return content, size, err
}

// DeleteRecording forgets a terminal that has ended.
func (s *Set) DeleteRecording(workspaceID, ref string) error {
	_, err := inGroup(s, workspaceID, func(g *group) (any, error) { return nil, g.deleteRecording(ref) })
	return err
}

// inGroup calls use with a workspace's group, whose recordings have been read.
func inGroup[T any](s *Set, workspaceID string, use func(*group) (T, error)) (none T, _ error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return none, refuse.Request(api.CodeUnavailable, "%v", errShutDown)
	}
	g := s.groups[workspaceID]
	if g == nil {
		log := s.log.With("workspace", workspaceID)
		g = &group{set: s, id: workspaceID, log: log, folder: &folder{path: filepath.Join(workspace.Dir(workspaceID), "terminals"), log: log}}
		s.groups[workspaceID] = g
	}
	s.holdLocked(g)
	s.mu.Unlock()
	defer s.release(g)
	if err := g.load(); err != nil {
		return none, err
	}
	return use(g)
}

// hold keeps a group that is in use until a further release.
func (s *Set) hold(g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holdLocked(g)
}

func (s *Set) holdLocked(g *group) {
	g.users++
	s.users.Add(1)
}

func (s *Set) release(g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g.users--; g.users == 0 {
		delete(s.groups, g.id)
	}
	s.users.Done()
}

func hasEnded(id string) error {
	return refuse.Request(api.CodeInUse, "the terminal %s has ended", id)
}
