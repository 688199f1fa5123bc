package workspace

import (
	"context"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
)

// Host makes sandboxes. With from, which is one of its own, the new one has the same files.
type Host interface {
	Create(ctx context.Context, spec container.Spec, from Sandbox) (Sandbox, error)
}

// Sandbox is what the registry needs of a *container.Container.
type Sandbox interface {
	Bind(port uint16) (*os.File, error)
	Stopped() <-chan struct{}
	Usage() (api.WorkspaceUsage, error)
	DefaultEnv() map[string]string
	Start(container.Command) (Program, error)
	Pack(ctx context.Context, path string, w io.Writer) error
	Unpack(ctx context.Context, path string, r io.Reader) error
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
type Containers struct {
	Monitor *boxes.Monitor
	// Setup returns the one in force.
	Setup func() *boxes.Setup
}

// Create implements Host.
func (h Containers) Create(ctx context.Context, spec container.Spec, from Sandbox) (Sandbox, error) {
	if spec.Setup = h.Setup(); from != nil {
		spec.From = from.(realSandbox).Container
	}
	c, err := container.Create(ctx, h.Monitor, spec)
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
