package server

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/boxes"
)

func (s *Server) boxRoutes() {
	s.route("/v1/boxes/{id}", methods{
		http.MethodPut:    onBox(s.putBox),
		http.MethodGet:    onBox(s.getBox),
		http.MethodDelete: onBox(s.deleteBox),
	})
	s.route("/v1/boxes/{id}/runs", methods{http.MethodPost: onBox(s.postBoxRun)})
}

func onBox(handle func(http.ResponseWriter, *http.Request, boxes.Caller, int64) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id, err := strconv.ParseUint(r.PathValue("id"), 10, 64)
		if err != nil || id > api.MaxBoxID {
			return refuse(api.CodeInvalidRequest, "the box id %.40q is not a number from 0 to %d", r.PathValue("id"), api.MaxBoxID)
		}
		who := callerOf(r)
		return handle(w, r, boxes.Caller{UID: who.uid, GID: who.groups[len(who.groups)-1], Groups: who.groups}, int64(id))
	}
}

func (s *Server) putBox(w http.ResponseWriter, _ *http.Request, who boxes.Caller, id int64) error {
	path, err := s.cfg.Boxes.Init(who, id)
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, api.Box{Path: path})
}

func (s *Server) getBox(w http.ResponseWriter, _ *http.Request, who boxes.Caller, id int64) error {
	path, err := s.cfg.Boxes.Path(who, id)
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, api.Box{Path: path})
}

func (s *Server) deleteBox(w http.ResponseWriter, _ *http.Request, who boxes.Caller, id int64) error {
	if err := s.cfg.Boxes.Cleanup(who, id); err != nil {
		return err
	}
	s.extendWrite(w)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) postBoxRun(w http.ResponseWriter, r *http.Request, who boxes.Caller, id int64) error {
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
		return refuse(api.CodeInvalidRequest, "this route needs the header Upgrade: %s", api.BoxProtocol)
	}
	hijacked, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer func() { _ = hijacked.Close() }()
	conn := hijacked.(*net.UnixConn) // No other kind is admitted.

	var reply api.BoxReply
	if reply.Result, err = s.runUpgraded(r.Context(), conn, count, func(ctx context.Context, files []*os.File) (*api.BoxResult, error) {
		return s.cfg.Boxes.Run(ctx, who, id, &run, files)
	}); err != nil {
		reply.Error = s.refusalFor(r, err)
	}
	line, _ := encodeLine(reply) // Strings and numbers always encode.
	_ = conn.SetWriteDeadline(time.Now().Add(s.stall))
	_, _ = conn.Write(line) // It fails only when there is nobody left to tell.
	return nil
}

// runUpgraded receives count files, and calls run with a context that the client can end.
func (s *Server) runUpgraded(ctx context.Context, conn *net.UnixConn, count int,
	run func(context.Context, []*os.File) (*api.BoxResult, error),
) (*api.BoxResult, error) {
	_ = conn.SetDeadline(time.Now().Add(s.stall))
	keep := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+api.BoxProtocol+"\r\n\r\n")
	files, err := receiveFiles(conn, count)
	defer func() {
		for _, file := range files {
			_ = file.Close()
		}
	}()
	if !keep() {
		return nil, refuse(api.CodeUnavailable, "%v", errShuttingDown)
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
	const descriptorBytes = 4
	data, rights := make([]byte, 1), make([]byte, unix.CmsgSpace(count*descriptorBytes))
	_, size, flags, _, err := conn.ReadMsgUnix(data, rights)
	if err != nil {
		return nil, refuse(api.CodeInvalidRequest, "receive the run's files: %v", err)
	}
	messages, err := unix.ParseSocketControlMessage(rights[:size])
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message) // Other messages carry none.
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "the caller's file"))
		}
	}
	if err != nil || data[0] != api.BoxStart || flags&unix.MSG_CTRUNC != 0 || len(files) != count {
		return files, refuse(api.CodeInvalidRequest, "the run needs the byte %q with exactly %d files", api.BoxStart, count)
	}
	return files, nil
}
