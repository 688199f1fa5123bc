// Package wire carries typed messages with open files between the daemon's processes.
//
//	go wire.Serve(socket, wire.Handle(add)) // func add(context.Context, Add) (Sum, error); package rpc calls it
//
// A message is a struct of integers, booleans, strings, slices, pointers and *os.File.
// The side that serves trusts nothing that it reads.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"reflect"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

const (
	// A header holds the message's id, and the numbers of its bytes and its files.
	headerBytes = 16
	// A request is small, as large contents travel as files. A reply may list many names.
	maxRequestBytes = 8 << 20
	maxReplyBytes   = 256 << 20
	maxFiles        = 4096
	// filesAtOnce is small, since every read needs room for that many.
	filesAtOnce = 16
)

type message struct {
	id    uint64
	body  []byte
	files []*os.File
}

func encode(id uint64, values ...any) message {
	m := message{id: id, body: make([]byte, headerBytes, 512)}
	for _, value := range values {
		m.put(reflect.ValueOf(value))
	}
	return m
}

// Open turns one end from helper.Pair into a socket on which Close ends a wait. It closes f.
func Open(f *os.File) (*net.UnixConn, error) {
	defer helper.CloseAll(f)
	conn, err := net.FileConn(f)
	if socket, ok := conn.(*net.UnixConn); ok || err != nil {
		return socket, err
	}
	return nil, errors.Join(errors.New("not a Unix socket"), conn.Close())
}

// Pair returns our end as Open does, and the other as a file to pass on and then close.
func Pair(socketType int) (*net.UnixConn, *os.File, error) {
	file, theirs, err := helper.Pair(socketType)
	if err != nil {
		return nil, nil, err
	}
	ours, err := Open(file)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// Send sends data with at most helper.MaxDescriptors files, which the caller keeps.
func Send(socket syscall.Conn, data []byte, files ...*os.File) (sent int, err error) {
	defer runtime.KeepAlive(files)
	raw, err := socket.SyscallConn()
	fds := make([]int, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		// Fd could switch the file to blocking mode, for all who share it.
		var file syscall.RawConn
		if file, err = files[i].SyscallConn(); err == nil {
			err = file.Control(func(fd uintptr) { fds[i] = int(fd) })
		}
	}
	if err != nil {
		return 0, err
	}
	closed := raw.Write(func(fd uintptr) bool {
		for n := 0; sent < len(data); sent, fds = sent+n, nil {
			if n, err = helper.Send(int(fd), data[sent:], fds); err != nil {
				return !errors.Is(err, unix.EAGAIN)
			}
		}
		return true
	})
	return sent, errors.Join(closed, err)
}

// Receive is helper.Receive for files. It returns io.EOF once the other end is closed.
func Receive(socket syscall.Conn, buffer []byte, most int) (n int, files []*os.File, lost bool, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, nil, false, err
	}
	var fds []int
	if closed := raw.Read(func(fd uintptr) bool {
		n, fds, lost, err = helper.Receive(int(fd), buffer, most)
		return !errors.Is(err, unix.EAGAIN)
	}); closed != nil {
		return 0, nil, false, closed
	} else if n == 0 && err == nil {
		err = io.EOF
	}
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "received file"))
	}
	return n, files, lost, err
}

// write sends the files that do not fit beside the header with one extra byte each time.
// If it fails half-way it closes the socket, whose reader would be out of step.
func (m message) write(socket Socket, most int) error {
	if len(m.body) > most || len(m.files) > maxFiles {
		return fmt.Errorf("a message of %d bytes and %d files is too large", len(m.body), len(m.files))
	}
	binary.NativeEndian.PutUint64(m.body, m.id)
	binary.NativeEndian.PutUint32(m.body[8:], uint32(len(m.body)-headerBytes))
	binary.NativeEndian.PutUint32(m.body[12:], uint32(len(m.files)))
	for data, files, total := m.body, m.files, 0; ; data = []byte{0} {
		count := min(len(files), filesAtOnce)
		sent, err := Send(socket, data, files[:count]...)
		if total, files = total+sent, files[count:]; err != nil && total > 0 {
			_ = socket.Close()
		}
		if err != nil || len(files) == 0 {
			return err
		}
	}
}

// Socket is a Unix stream socket.
type Socket interface {
	syscall.Conn
	io.ReadCloser
}

// read leaves it to decode to notice that files are missing.
func read(socket Socket, most int) (m message, err error) {
	defer func() {
		if err != nil {
			helper.CloseAll(m.files...)
		}
	}()
	var header [headerBytes]byte
	var n int
	if n, m.files, _, err = Receive(socket, header[:], filesAtOnce); err == nil {
		_, err = io.ReadFull(socket, header[n:])
	}
	if err != nil {
		return m, err
	}
	size, count := int(binary.NativeEndian.Uint32(header[8:])), int(binary.NativeEndian.Uint32(header[12:]))
	if size > most || count > maxFiles {
		return m, fmt.Errorf("a message of %d bytes and %d files is too large", size, count)
	}
	m.id, m.body = binary.NativeEndian.Uint64(header[:]), make([]byte, size)
	_, err = io.ReadFull(socket, m.body)
	for ; count > filesAtOnce && err == nil; count -= filesAtOnce {
		var more []*os.File
		_, more, _, err = Receive(socket, header[:1], filesAtOnce)
		m.files = append(m.files, more...)
	}
	return m, err
}

// Write sends one value, whose files the caller keeps.
func Write(socket Socket, value any) error { return encode(0, value).write(socket, maxReplyBytes) }

// Read receives what Write sent.
func Read[T any](socket Socket) (value T, err error) {
	m, err := read(socket, maxReplyBytes)
	if err == nil {
		if err = m.decode(&value); err != nil {
			helper.CloseAll(m.files...)
		}
	}
	return value, err
}
