package server

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/terminal"
)

// streamTerminal speaks api.CommandProtocol to a viewer, and closes it. ctx ends with the workspace.
func (s *Server) streamTerminal(ctx context.Context, w http.ResponseWriter, r *http.Request, viewer *terminal.Viewer) error {
	defer viewer.Close()
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Time{})
	limitWrites := func() { _ = conn.SetWriteDeadline(time.Now().Add(lastFrameGrace)) }
	defer context.AfterFunc(ctx, limitWrites)()
	// attached does not end with the workspace, since the result is still to come then.
	attached, leave := context.WithCancelCause(context.Background())
	defer leave(nil)
	context.AfterFunc(attached, func() {
		limitWrites()
		viewer.Close()
	})
	out := &frameSender{ready: make(chan struct{}), hangUp: leave}
	out.open(conn)
	// Here and below, a failure to send ends attached.
	_ = out.send(jsonFrame(api.FrameTerminal, new(viewer.Terminal())))

	in := newCommandInput(viewer, out, true)
	var helpers sync.WaitGroup
	helpers.Go(in.feed)
	helpers.Go(func() { leave(in.receive(buffered.Reader)) })
	result, err := sendEvents(viewer, out)
	if ctx.Err() != nil {
		limitWrites() // Again, since it is not the client's fault if the program was slow to die.
	}
	if refusal, ok := errors.AsType[*api.Error](errors.Join(context.Cause(attached), err)); ok {
		_ = out.send(jsonFrame(api.FrameError, s.refusalFor(r, refusal)))
	} else if err == nil {
		_ = out.send(jsonFrame(api.FrameResult, result))
	}
	_ = conn.Close()
	helpers.Wait()
	return nil
}

// sendEvents passes on all that comes before the result.
func sendEvents(viewer *terminal.Viewer, out *frameSender) (*api.CommandResult, error) {
	for {
		event, err := viewer.Next()
		switch {
		case err != nil || event.Result != nil:
			return event.Result, err
		case event.Size != nil:
			err = out.send(api.ResizeFrame(*event.Size))
		default:
			_, err = outputStream{out, api.FrameStdout}.Write(event.Output)
		}
		if err != nil {
			return nil, err
		}
	}
}
