package monitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxSocketPath is the size of sun_path, less its closing NUL.
	maxSocketPath = 107
	// stalePatience lets the server of a monitor that has just been killed follow it.
	stalePatience = time.Second
)

// listen makes the socket at the absolute path, with mode 0660 for group, or 0600
// if that is negative. It replaces a socket that nobody listens on and nothing else.
// Closing the listener removes the socket.
func listen(path string, group int) (net.Listener, error) {
	// This also rules out an abstract name, which has no mode.
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("socket %s: the path must be absolute", path)
	}
	if len(path) > maxSocketPath {
		return nil, fmt.Errorf("socket %s: the path has %d bytes and Linux allows %d", path, len(path), maxSocketPath)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), removeStale(path)); err != nil {
		return nil, fmt.Errorf("socket %s: %w", path, err)
	}
	// bind takes the file's mode from the descriptor's, so it is never wider than this.
	private := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		closed := raw.Control(func(fd uintptr) { err = unix.Fchmod(int(fd), 0o600) })
		return errors.Join(closed, err)
	}}
	listener, err := private.Listen(context.Background(), "unix", path)
	if err != nil || group < 0 {
		return listener, err
	}
	if err = os.Lchown(path, -1, group); err == nil {
		err = os.Chmod(path, 0o660)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the socket to the group %d: %w", group, err), listener.Close())
	}
	return listener, nil
}

func removeStale(path string) error {
	for deadline := time.Now().Add(stalePatience); time.Now().Before(deadline); time.Sleep(stalePatience / 20) {
		if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		} else if info.Mode().Type() != fs.ModeSocket {
			return errors.New("it exists and is not a socket; remove it or choose another with --socket")
		}
		conn, err := net.Dial("unix", path)
		if errors.Is(err, unix.ECONNREFUSED) {
			return os.Remove(path)
		} else if err != nil {
			return fmt.Errorf("it may be in use: %w", err)
		}
		_ = conn.Close()
	}
	return errors.New("another process is listening on it; stop that one or choose another with --socket")
}

// probe asks the server for its status on a new connection, as a client would. That
// takes both processes, but no core, so a full queue does not delay it.
func probe(ctx context.Context, socket string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	const want = "HTTP/1.0 200"
	got := make([]byte, len(want))
	if _, err = io.WriteString(conn, "GET /v1/status HTTP/1.0\r\n\r\n"); err == nil {
		_, err = io.ReadFull(conn, got)
	}
	if err == nil && string(got) != want {
		err = fmt.Errorf("the reply begins with %q", got)
	}
	return err
}
