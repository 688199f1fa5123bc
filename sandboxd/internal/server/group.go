package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxSocketPath is the size of sun_path, less its closing NUL.
const maxSocketPath = 107

// Group is the group whose members may use the socket.
type Group struct {
	Name string
	ID   uint32
}

// LookupGroup returns the named group, or nil if the host has none.
func LookupGroup(name string) (*Group, error) {
	found, err := user.LookupGroup(name)
	if _, missing := errors.AsType[user.UnknownGroupError](err); missing {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look up the group %s: %w", name, err)
	}
	id, err := strconv.ParseUint(found.Gid, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("look up the group %s: %w", name, err)
	}
	return &Group{Name: name, ID: uint32(id)}, nil
}

// Listen makes the socket at the absolute path, with mode 0660 for group, or 0600
// if that is nil. It replaces a socket that nobody listens on and nothing else.
// Closing the listener removes the socket.
func Listen(path string, group *Group) (net.Listener, error) {
	// This also rules out an abstract name, which has no mode.
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("socket %s: the path must be absolute", path)
	}
	if len(path) > maxSocketPath {
		return nil, fmt.Errorf("socket %s: the path has %d bytes and Linux allows %d", path, len(path), maxSocketPath)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("socket %s: %w", path, err)
	}
	if err := removeStale(path); err != nil {
		return nil, fmt.Errorf("socket %s: %w", path, err)
	}
	// bind takes the file's mode from the descriptor's, so it is never wider than this.
	private := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return control(raw, func(fd int) error { return unix.Fchmod(fd, 0o600) })
	}}
	listener, err := private.Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, err
	}
	if group == nil {
		return listener, nil
	}
	if err = os.Lchown(path, -1, int(group.ID)); err == nil {
		err = os.Chmod(path, 0o660)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the socket to the group %s: %w", group.Name, err), listener.Close())
	}
	return listener, nil
}

func removeStale(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode().Type() != fs.ModeSocket {
		return errors.New("it exists and is not a socket; remove it or choose another with --socket")
	}
	conn, err := net.Dial("unix", path)
	switch {
	case err == nil:
		_ = conn.Close()
		return errors.New("another process is listening on it; stop that one or choose another with --socket")
	case errors.Is(err, unix.ECONNREFUSED):
		return os.Remove(path)
	default:
		return fmt.Errorf("it may be in use: %w", err)
	}
}
