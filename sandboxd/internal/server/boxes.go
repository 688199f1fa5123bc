package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

func (s *Server) onBox(handle func(http.ResponseWriter, *http.Request, protocol.NumberedBox) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id, err := strconv.ParseUint(r.PathValue("id"), 10, 64)
		if err != nil || id > api.MaxBoxID {
			return refuse.Request(api.CodeInvalidRequest, "the box id %.40q is not a number from 0 to %d", r.PathValue("id"), api.MaxBoxID)
		}
		if s.cfg.Boxes.MaxBoxes == 0 {
			return refuse.Request(api.CodeForbidden, "the operator has turned numbered boxes off: isolate.max_boxes is 0")
		}
		caller, err := callerOf(r).conn.File()
		if err != nil {
			return err
		}
		defer func() { _ = caller.Close() }()
		return handle(w, r, protocol.NumberedBox{Caller: caller, ID: int64(id)})
	}
}

func (s *Server) putBox(w http.ResponseWriter, r *http.Request, box protocol.NumberedBox) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	var spec api.BoxSpec
	if err := s.readOptionalJSON(w, r, &spec, &held); err != nil {
		return err
	}
	made, err := s.cfg.Boxes.Init(box, spec)
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, made)
}

func (s *Server) getBox(w http.ResponseWriter, _ *http.Request, box protocol.NumberedBox) error {
	found, err := s.cfg.Boxes.Find(box)
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, found)
}

func (s *Server) deleteBox(w http.ResponseWriter, _ *http.Request, box protocol.NumberedBox) error {
	if err := s.cfg.Boxes.Cleanup(box); err != nil {
		return err
	}
	return s.replyEmpty(w)
}

func (s *Server) postBoxRun(w http.ResponseWriter, r *http.Request, box protocol.NumberedBox) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	var run api.BoxRun
	if err := s.readJSON(w, r, &run, &held); err != nil {
		return err
	}
	count, err := s.cfg.Boxes.Check(&run)
	if err != nil {
		return err
	}
	if r.Header.Get("Upgrade") != api.BoxProtocol {
		return refuse.Request(api.CodeInvalidRequest, "this route needs the header Upgrade: %s", api.BoxProtocol)
	}
	hijacked, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer func() { _ = hijacked.Close() }()
	conn := hijacked.(*net.UnixConn) // No other kind is admitted.

	var reply api.BoxReply
	if reply.Result, err = s.runUpgraded(r.Context(), conn, count, func(ctx context.Context, files []*os.File) (*api.BoxResult, error) {
		return s.cfg.Boxes.Run(ctx, callerOf(r).uid, box, &run, files)
	}); err != nil {
		reply.Error = s.refusalFor(r, err)
	}
	line, _ := encodeLine(reply) // Strings and numbers always encode.
	_ = conn.SetWriteDeadline(time.Now().Add(s.stall))
	_, _ = conn.Write(line) // It fails only if the client has gone.
	return nil
}

// runUpgraded receives count files, and calls run with a context that the client can end.
func (s *Server) runUpgraded(ctx context.Context, conn *net.UnixConn, count int,
	run func(context.Context, []*os.File) (*api.BoxResult, error),
) (*api.BoxResult, error) {
	_ = conn.SetDeadline(time.Now().Add(s.stall))
	keep := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	_ = switchProtocols(conn, api.BoxProtocol) // If it fails, so does the next read.
	files, err := receiveFiles(conn, count)
	defer func() {
		for _, file := range files {
			_ = file.Close()
		}
	}()
	if !keep() {
		return nil, refuse.Request(api.CodeUnavailable, "%v", errShuttingDown)
	} else if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(time.Time{})
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = conn.Read(make([]byte, 1)) // BoxStop, or the end of the connection
		stop()
	}()
	result, err := run(running, files)
	if err == nil && result.Status == api.StatusCancelled && errors.Is(context.Cause(ctx), errShuttingDown) {
		result.Message = "cancelled: " + errShuttingDown.Error()
	}
	return result, err
}

// receiveFiles returns what arrived even with an error. The kernel drops what finds no room.
func receiveFiles(conn *net.UnixConn, count int) (files []*os.File, err error) {
	data := make([]byte, 1)
	_, files, lost, err := wire.Receive(conn, data, count)
	if err != nil {
		return nil, refuse.Request(api.CodeInvalidRequest, "receive the run's files: %v", err)
	}
	if data[0] != api.BoxStart || lost || len(files) != count {
		return files, refuse.Request(api.CodeInvalidRequest, "the run needs the byte %q with exactly %d files", api.BoxStart, count)
	}
	return files, nil
}
