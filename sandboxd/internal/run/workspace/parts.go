package workspace

import (
	"context"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
)

// Host is what the registry needs of a container.Host.
type Host interface {
	MakeDisk(ctx context.Context, id string, image api.ImageDigest, attributes *os.File) error
	ForkDisk(ctx context.Context, id, from string, limits api.WorkspaceLimits) error
	RemoveDisk(id string) error
	Start(ctx context.Context, spec container.Spec) (Sandbox, error)
}

// Image is one that is kept from being removed.
type Image interface {
	Digest() api.ImageDigest
	// Attributes opens the list of its files' owners and modes, or returns nil if there is none.
	Attributes() (*os.File, error)
	Release()
}

// Sandbox is what the registry needs of a *container.Container.
type Sandbox interface {
	Bind(port uint16) (*os.File, error)
	Dial(ctx context.Context, port uint16) (*net.TCPConn, error)
	Stopped() <-chan struct{}
	End() api.CommandResult
	Usage() (api.WorkspaceUsage, error)
	DefaultEnv() map[string]string
	Start(container.Command) (Program, error)
	Pack(ctx context.Context, path string, w io.Writer) error
	PackImage(ctx context.Context, w io.Writer) error
	Unpack(ctx context.Context, path string, r io.Reader) error
	PowerOff() error
	Destroy() error
}

// Program is what the registry needs of a *container.Process.
type Program interface {
	Stdin() io.WriteCloser
	Signal(unix.Signal) error
	Resize(api.TerminalSize) error
	Wait() api.CommandResult
}

// Containers is the real Host.
type Containers struct{ container.Host }

// Start implements Host.
func (h Containers) Start(ctx context.Context, spec container.Spec) (Sandbox, error) {
	c, err := h.Host.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	return realSandbox{c}, nil
}

type realSandbox struct{ *container.Container }

func (s realSandbox) Start(command container.Command) (Program, error) {
	process, err := s.Container.Start(command)
	if err != nil {
		return nil, err
	}
	return process, nil
}
