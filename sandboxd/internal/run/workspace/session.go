package workspace

import (
	"context"
	"io"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Session is one client's command or copy. While it is open, its workspace is not idle.
type Session struct {
	registry *Registry
	w        *workspace
}

// Attach opens a session in one of the caller's workspaces. The caller closes it, once.
func (r *Registry) Attach(caller uint32, id string) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w, err := r.find(caller, id)
	if err != nil {
		return nil, err
	}
	if w.sessions >= api.MaxWorkspaceCommands {
		return nil, refuse.Request(api.CodeQueueFull, "the workspace already has %d commands and copies under way", w.sessions)
	}
	w.sessions++
	return &Session{registry: r, w: w}, nil
}

// Close ends the session.
func (s *Session) Close() {
	s.registry.mu.Lock()
	defer s.registry.mu.Unlock()
	s.w.sessions--
	s.w.touch()
}

// Context returns one that also ends when the workspace does. The readers and
// writers given to the session must stop blocking soon after that, since the
// teardown may wait for them.
func (s *Session) Context(ctx context.Context) (context.Context, context.CancelFunc) {
	return either(ctx, s.w.life)
}

// Pack writes a tar archive of path to w.
func (s *Session) Pack(ctx context.Context, path string, w io.Writer) error {
	return s.copy(ctx, path, func(ctx context.Context) error { return s.w.sandbox.Pack(ctx, api.WorkspacePath(path), w) })
}

// Unpack extracts the tar archive in r at path.
func (s *Session) Unpack(ctx context.Context, path string, r io.Reader) error {
	return s.copy(ctx, path, func(ctx context.Context) error { return s.w.sandbox.Unpack(ctx, api.WorkspacePath(path), r) })
}

func (s *Session) copy(ctx context.Context, path string, do func(context.Context) error) error {
	if path == "" {
		return refuse.Invalid("path", "must name a file or a directory in the workspace")
	}
	if refusal := checkPath("path", path); refusal != nil {
		return refusal
	}
	ctx, cancel := s.Context(ctx)
	defer cancel()
	err := do(ctx)
	if err != nil && ctx.Err() != nil {
		err = ended(context.Cause(ctx))
	}
	return s.orEnded(err)
}

// orEnded returns err or, if the workspace has ended, that as the error.
func (s *Session) orEnded(err error) error {
	if why := context.Cause(s.w.life); err != nil && why != nil {
		return ended(why)
	}
	return err
}

// checkPath checks the form alone: a path is only ever resolved inside the workspace.
func checkPath(field, path string) *api.Error {
	if len(path) >= unix.PathMax {
		return refuse.Invalid(field, "has %d bytes; the most is %d", len(path), unix.PathMax-1)
	}
	return runner.CheckString(field, path)
}
