package server

import (
	"bufio"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

// archiveBuffer is how much of an archive is held back, so that an early fault
// can still be a refusal.
const archiveBuffer = 64 << 10

func (s *Server) getWorkspaceFiles(w http.ResponseWriter, r *http.Request) error {
	if !r.ProtoAtLeast(1, 1) {
		return refuse.Request(api.CodeInvalidRequest, "this route needs HTTP/1.1, in which an archive that breaks off can be told from a whole one")
	}
	return s.inWorkspace(r, workspace.ForCopy, func(ctx context.Context, session *workspace.Session) error {
		conn := newCancellable(ctx, w)
		defer conn.detach()
		reply := &archiveReply{deadlineWriter: deadlineWriter{s, conn}}
		buffer := bufio.NewWriterSize(reply, archiveBuffer)
		err := session.Pack(ctx, r.URL.Query().Get("path"), buffer)
		if err == nil {
			err = buffer.Flush()
		}
		if err != nil && reply.begun {
			s.cfg.Log.Warn("copy broken off", "workspace", r.PathValue("id"), "error", err)
			// The status is already sent. Aborting leaves out the last chunk, so the client sees that the
			// body is incomplete.
			panic(http.ErrAbortHandler)
		}
		return err
	})
}

// archiveReply begins the reply with its first write.
type archiveReply struct {
	deadlineWriter
	begun bool
}

func (a *archiveReply) Write(data []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.to.Header().Set("Content-Type", "application/x-tar")
	}
	return a.deadlineWriter.Write(data)
}

func (s *Server) putWorkspaceFiles(w http.ResponseWriter, r *http.Request) error {
	return s.inWorkspace(r, workspace.ForCopy, func(ctx context.Context, session *workspace.Session) error {
		conn := newCancellable(ctx, w)
		defer conn.detach()
		body := s.body(conn, r)
		if err := session.Unpack(ctx, r.URL.Query().Get("path"), body); err != nil {
			return err
		}
		return s.replyEmpty(w)
	})
}

// cancellable is a reply whose reads and writes time out once a context ends, so that a
// client that stalls cannot hold up the end of a workspace.
type cancellable struct {
	http.ResponseWriter
	stop func() bool

	mu     sync.Mutex
	frozen bool
}

func newCancellable(ctx context.Context, w http.ResponseWriter) *cancellable {
	c := &cancellable{ResponseWriter: w}
	c.stop = context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.frozen {
			c.frozen = true
			// They fail only on a closed connection.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now())
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now())
		}
	})
	return c
}

// detach stops cancellation from changing deadlines on a reused connection.
func (c *cancellable) detach() {
	c.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frozen {
		c.Header().Set("Connection", "close")
	}
	c.frozen = true
}

// SetReadDeadline and SetWriteDeadline are what an http.ResponseController calls.
func (c *cancellable) SetReadDeadline(t time.Time) error {
	return c.unlessFrozen(http.NewResponseController(c.ResponseWriter).SetReadDeadline, t)
}

func (c *cancellable) SetWriteDeadline(t time.Time) error {
	return c.unlessFrozen(http.NewResponseController(c.ResponseWriter).SetWriteDeadline, t)
}

func (c *cancellable) unlessFrozen(set func(time.Time) error, t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frozen {
		return nil
	}
	return set(t)
}
