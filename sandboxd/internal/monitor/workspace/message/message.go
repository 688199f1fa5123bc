// Package message passes small messages with open files between the daemon and
// the processes that make and run a workspace.
package message

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

const (
	maxFiles = 8
	// maxBytes is below the least buffer that a Unix socket has by default.
	maxBytes = 128 << 10
)

// Conn is one end of a pair of sockets. Close interrupts a Receive.
type Conn struct{ socket *net.UnixConn }

// Pair returns our end, and the other as a file to pass on and then close.
func Pair() (*Conn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "socket")
	ours, err := Open(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// Open takes over the end that was passed on as f.
func Open(f *os.File) (*Conn, error) {
	defer CloseAll(f)
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errors.New("not a Unix socket"), conn.Close())
	}
	return &Conn{socket}, nil
}

// Send sends data, which is not empty. The caller keeps the files.
func (c *Conn) Send(data []byte, files ...*os.File) error {
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, f := range files {
			fds[i] = int(f.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := c.socket.WriteMsgUnix(data, rights, nil)
	runtime.KeepAlive(files)
	return err
}

// Receive fills the start of buf, and returns io.EOF once the other end is closed.
func (c *Conn) Receive(buf []byte) (data []byte, files []*os.File, err error) {
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, controlBytes, flags, _, err := c.socket.ReadMsgUnix(buf, control)
	if errors.Is(err, io.EOF) || errors.Is(err, unix.ECONNRESET) {
		return nil, nil, io.EOF
	} else if err != nil {
		return nil, nil, err
	}
	parts, err := unix.ParseSocketControlMessage(control[:controlBytes])
	for _, part := range parts {
		fds, _ := unix.ParseUnixRights(&part) // no other kind was asked for
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if err == nil && flags&(unix.MSG_TRUNC|unix.MSG_CTRUNC) != 0 {
		err = errors.New("a message or its files did not fit")
	}
	if err != nil {
		CloseAll(files...)
		return nil, nil, err
	}
	return buf[:n], files, nil
}

// SendJSON is Send for a value.
func (c *Conn) SendJSON(value any, files ...*os.File) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.Send(data, files...)
}

// ReceiveJSON is Receive for a value.
func (c *Conn) ReceiveJSON(value any) ([]*os.File, error) {
	data, files, err := c.Receive(make([]byte, maxBytes))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, value); err != nil {
		CloseAll(files...)
		return nil, fmt.Errorf("decode a message: %w", err)
	}
	return files, nil
}

// Close may be called more than once.
func (c *Conn) Close() { _ = c.socket.Close() }

// CloseAll closes files to which nothing was written that could be lost. Nil ones are skipped.
func CloseAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
