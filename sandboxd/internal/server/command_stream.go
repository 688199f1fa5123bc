package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

// lastFrameGrace is how long a client has to take what is left, once its command
// is cancelled. Until then it may pause for as long as it likes, as a pager does.
const lastFrameGrace = 2 * time.Second

var errHungUp = errors.New("the client hung up")

// streamCommand speaks api.CommandProtocol. The command starts before the upgrade,
// so that a refusal is an ordinary reply.
func (s *Server) streamCommand(ctx context.Context, w http.ResponseWriter, r *http.Request, session *workspace.Session, command *api.Command) error {
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	out := &frameSender{ready: make(chan struct{}), hangUp: hangUp}
	process, err := session.Start(command, outputStream{out, api.FrameStdout}, outputStream{out, api.FrameStderr})
	if err != nil {
		return err
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		out.open(nil)
		process.Wait(ctx)
		return err
	}
	// The time-out of the request's body must not end a quiet command.
	_ = conn.SetDeadline(time.Time{})
	out.open(conn)
	limitWrites := func() { _ = conn.SetWriteDeadline(time.Now().Add(lastFrameGrace)) }
	defer context.AfterFunc(ctx, limitWrites)()

	in := newCommandInput(process.Program, out, command.Terminal != nil)
	var helpers sync.WaitGroup
	helpers.Go(in.feed)
	helpers.Go(func() { hangUp(in.receive(buffered.Reader)) })
	result := process.Wait(ctx)

	last := jsonFrame(api.FrameResult, &result)
	if violation, ok := errors.AsType[*api.Error](context.Cause(ctx)); ok {
		last = jsonFrame(api.FrameError, s.refusalFor(r, violation))
	}
	if ctx.Err() != nil {
		limitWrites() // Again, since it is not the client's fault if the command was slow to die.
	}
	_ = out.send(last) // It fails only if the client has gone.
	_ = conn.Close()
	helpers.Wait()
	return nil
}

func jsonFrame(kind api.FrameKind, value any) api.Frame {
	data, _ := encodeLine(value) // Strings and numbers always encode.
	return api.Frame{Kind: kind, Data: data}
}

// frameSender sends whole frames, one at a time, until one fails or is the last.
type frameSender struct {
	ready  chan struct{}
	hangUp context.CancelCauseFunc

	mu sync.Mutex
	// conn is nil once nothing more may be sent.
	conn net.Conn
}

// open upgrades conn, which may be nil, and releases the frames that have waited for that.
func (f *frameSender) open(conn net.Conn) {
	defer close(f.ready)
	if conn != nil && switchProtocols(conn, api.CommandProtocol) == nil {
		f.conn = conn
	} else {
		f.hangUp(errHungUp)
	}
}

func (f *frameSender) send(frame api.Frame) error {
	<-f.ready
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.conn == nil {
		return errHungUp
	}
	err := api.WriteFrame(f.conn, frame)
	if err != nil || frame.Kind == api.FrameResult || frame.Kind == api.FrameError {
		f.conn = nil
		f.hangUp(errHungUp)
	}
	return err
}

// outputStream sends what it is given as frames of one kind.
type outputStream struct {
	to   *frameSender
	kind api.FrameKind
}

func (o outputStream) Write(data []byte) (n int, err error) {
	for part := range slices.Chunk(data, api.MaxFrameBytes) {
		if err := o.to.send(api.Frame{Kind: o.kind, Data: part}); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}
