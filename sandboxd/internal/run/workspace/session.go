package workspace

import (
	"context"
	"io"
	"net"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Purpose says what a session is for.
type Purpose int

// All start a workspace that is stopped, but the last two may stop it again.
const (
	ForCommands Purpose = iota
	ForConnection
	// ForCopy does not boot it.
	ForCopy
	// ForCommit lets nothing else run in one that was stopped.
	ForCommit
)

// Session is one client's command, connection or copy. While it is open, its workspace is not idle.
type Session struct {
	registry *Registry
	w        *workspace
	run      *run
	uses     *int
}

// Attach opens a session in one of the caller's workspaces. The caller closes it, once.
func (r *Registry) Attach(ctx context.Context, caller uint32, id string, purpose Purpose) (*Session, error) {
	s, err := r.enter(caller, id, purpose)
	if err != nil {
		return nil, err
	}
	copies := purpose == ForCopy || purpose == ForCommit
	s.run, err = r.running(ctx, s.w, startOptions{brief: purpose == ForCommit || copies && s.w.Spec.Boot})
	if err == nil && !copies {
		err = s.run.awaitBoot(ctx)
	}
	if err != nil {
		r.leave(s.w, s.uses)
		return nil, err
	}
	return s, nil
}

func (r *Registry) enter(caller uint32, id string, purpose Purpose) (*Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w, err := r.find(caller, id)
	if err != nil {
		return nil, err
	}
	uses, most, what := &w.sessions, api.MaxWorkspaceCommands, "commands and copies"
	if purpose == ForConnection {
		uses, most, what = &w.connections, api.MaxWorkspaceConnections, "connections"
	}
	if *uses >= most {
		return nil, refuse.Request(api.CodeQueueFull, "the workspace already has %d %s under way", *uses, what)
	}
	*uses++
	return &Session{registry: r, w: w, uses: uses}, nil
}

// Close ends the session.
func (s *Session) Close() {
	if s.run.brief {
		_ = s.registry.stop(s.w, errStopped) // It logs a failure.
		s.w.endTurn()
	}
	s.registry.leave(s.w, s.uses)
}

// Context returns one that also ends when the workspace stops. The readers and
// writers given to the session must stop blocking soon after that, since the
// teardown may wait for them.
func (s *Session) Context(ctx context.Context) (context.Context, context.CancelFunc) {
	return either(ctx, s.run.ctx)
}

// Dial connects to a port of the workspace's loopback.
func (s *Session) Dial(ctx context.Context, port uint16) (*net.TCPConn, error) {
	if !s.run.network.Loopback() {
		return nil, refuse.Request(api.CodeInvalidRequest, "the workspace has the network none, so nothing in it can listen")
	}
	conn, err := s.run.sandbox.Dial(ctx, port)
	return conn, s.orEnded(err)
}

// Pack writes a tar archive of path to w.
func (s *Session) Pack(ctx context.Context, path string, w io.Writer) error {
	return s.copy(ctx, path, func(ctx context.Context) error { return s.run.sandbox.Pack(ctx, api.WorkspacePath(path), w) })
}

// PackImage writes the whole root to w, as an archive for the image store.
func (s *Session) PackImage(ctx context.Context, w io.Writer) error {
	return s.copy(ctx, "/", func(ctx context.Context) error { return s.run.sandbox.PackImage(ctx, w) })
}

// Unpack extracts the tar archive in r at path.
func (s *Session) Unpack(ctx context.Context, path string, r io.Reader) error {
	return s.copy(ctx, path, func(ctx context.Context) error { return s.run.sandbox.Unpack(ctx, api.WorkspacePath(path), r) })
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

// orEnded returns err or, if the workspace has stopped, that as the error.
func (s *Session) orEnded(err error) error {
	if why := context.Cause(s.run.ctx); err != nil && why != nil {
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
