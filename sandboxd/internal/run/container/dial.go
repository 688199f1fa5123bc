package container

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// dialTimeout ends the wait for a server whose backlog is full.
const dialTimeout = 10 * time.Second

// Dial connects to a port of the container's loopback. A server that listens on localhost may have either address.
func (c *Container) Dial(ctx context.Context, port uint16) (*net.TCPConn, error) {
	conn, err := c.dial(ctx, false, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)})
	if errors.Is(err, unix.ECONNREFUSED) {
		if conn, err := c.dial(ctx, true, &unix.SockaddrInet6{Addr: [16]byte{15: 1}, Port: int(port)}); err == nil {
			return conn, nil
		}
		return nil, refuse.Field(api.CodeInUse, "port", "nothing listens on port %d of the workspace", port)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, refuse.Field(api.CodeInUse, "port", "the server on port %d of the workspace takes no connection", port)
	}
	return conn, err
}

func (c *Container) dial(ctx context.Context, ipv6 bool, address unix.Sockaddr) (*net.TCPConn, error) {
	socket, err := boxes.Call(ctx, c.monitor, protocol.OpenSocket{Workspace: c.handle, IPv6: ipv6})
	if err != nil {
		return nil, err
	}
	defer helper.CloseAll(socket)
	made, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	conn := made.(*net.TCPConn)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	raw, err := conn.SyscallConn()
	if err == nil {
		_ = conn.SetDeadline(time.Now().Add(dialTimeout))
		// A further connect says how the first has gone.
		waited := raw.Write(func(fd uintptr) bool {
			err = unix.Connect(int(fd), address)
			return err != unix.EINPROGRESS && err != unix.EALREADY && err != unix.EINTR
		})
		err = errors.Join(waited, err, conn.SetDeadline(time.Time{}))
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}
