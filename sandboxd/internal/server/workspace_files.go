package server

import (
	"bufio"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

// archiveBuffer is how much of an archive is held back, so that an early fault
// can still be a refusal.
const archiveBuffer = 64 << 10

func (s *Server) getWorkspaceFiles(w http.ResponseWriter, r *http.Request, uid uint32) error {
	if !r.ProtoAtLeast(1, 1) {
		return refuse(api.CodeInvalidRequest, "this route needs HTTP/1.1, in which an archive that breaks off can be told from a whole one")
	}
	return s.inWorkspace(r, uid, func(ctx context.Context, session *workspace.Session) error {
		leashed := newLeash(ctx, w)
		defer leashed.drop()
		reply := &archiveReply{patientWriter: patientWriter{s, leashed}}
		buffer := bufio.NewWriterSize(reply, archiveBuffer)
		err := session.Pack(ctx, r.URL.Query().Get("path"), buffer)
		if err == nil {
			err = buffer.Flush()
		}
		if err != nil && reply.begun {
			s.cfg.Log.Warn("copy broken off", "workspace", r.PathValue("id"), "error", err)
			// The status has gone out. Without its last chunk the body cannot pass for whole.
			panic(http.ErrAbortHandler)
		}
		return err
	})
}

// archiveReply begins the reply with its first write.
type archiveReply struct {
	patientWriter
	begun bool
}

func (a *archiveReply) Write(data []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.to.Header().Set("Content-Type", "application/x-tar")
	}
	return a.patientWriter.Write(data)
}

func (s *Server) putWorkspaceFiles(w http.ResponseWriter, r *http.Request, uid uint32) error {
	return s.inWorkspace(r, uid, func(ctx context.Context, session *workspace.Session) error {
		leashed := newLeash(ctx, w)
		defer leashed.drop()
		body := s.body(leashed, r)
		if err := session.Unpack(ctx, r.URL.Query().Get("path"), body); err != nil {
			return err
		}
		s.extendWrite(w)
		w.WriteHeader(http.StatusNoContent)
		return nil
	})
}

// leash is a reply whose deadlines stop moving when a context ends, so that a
// client that stalls cannot hold up the end of a workspace.
type leash struct {
	http.ResponseWriter
	stop func() bool

	mu    sync.Mutex
	fixed bool
}

func newLeash(ctx context.Context, w http.ResponseWriter) *leash {
	l := &leash{ResponseWriter: w}
	l.stop = context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !l.fixed {
			l.fixed = true
			// They fail only on a closed connection.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now())
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now())
		}
	})
	return l
}

// drop keeps the leash off a connection that may go on to another request.
func (l *leash) drop() {
	l.stop()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fixed {
		l.Header().Set("Connection", "close")
	}
	l.fixed = true
}

// SetReadDeadline and SetWriteDeadline are what an http.ResponseController calls.
func (l *leash) SetReadDeadline(t time.Time) error {
	return l.unlessFixed(http.NewResponseController(l.ResponseWriter).SetReadDeadline, t)
}

func (l *leash) SetWriteDeadline(t time.Time) error {
	return l.unlessFixed(http.NewResponseController(l.ResponseWriter).SetWriteDeadline, t)
}

func (l *leash) unlessFixed(set func(time.Time) error, t time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fixed {
		return nil
	}
	return set(t)
}
