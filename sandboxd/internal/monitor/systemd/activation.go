package systemd

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"

	"github.com/coreos/go-systemd/v22/activation"
	"golang.org/x/sys/unix"
)

// Inherited returns the socket that systemd passed, or nil if there is none. No
// child inherits it. Closing it leaves the socket in place with its waiting
// clients, for the next daemon. Call it once, before starting any process.
func Inherited() (net.Listener, error) {
	files := activation.Files(true)
	defer func() {
		for _, file := range files {
			_ = file.Close() // The listener has a copy.
		}
	}()
	if len(files) == 0 {
		return nil, nil
	}
	if len(files) > 1 {
		return nil, fmt.Errorf("socket activation: got %d sockets; the socket unit must have one ListenStream=", len(files))
	}
	listening, err := unix.GetsockoptInt(int(files[0].Fd()), unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
	if err != nil || listening == 0 {
		return nil, errors.New("socket activation: got no listening socket; the socket unit needs ListenStream= and Accept=no")
	}
	listener, err := net.FileListener(files[0])
	if err != nil {
		return nil, fmt.Errorf("socket activation: %w", err)
	}
	// Only such a socket has both a mode and its callers' credentials.
	if addr := listener.Addr(); addr.Network() != "unix" || !filepath.IsAbs(addr.String()) {
		return nil, errors.Join(
			fmt.Errorf("socket activation: got the %s socket %q; ListenStream= must be a path", addr.Network(), addr),
			listener.Close())
	}
	return listener, nil
}
