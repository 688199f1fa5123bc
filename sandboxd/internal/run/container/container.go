// Package container is the server's side of a workspace's sandbox. The monitor builds it and
// starts its commands; their input and output pass through here, and never through root.
package container

import (
	"context"
	"os"
	"runtime"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// Spec describes a container.
type Spec struct {
	// Setup has the host's root and the policies. Nil means those of the daemon's start.
	Setup *boxes.Setup
	// Image and Policy may be empty, for the host's root and the policy for workspaces.
	Image  api.ImageDigest
	Policy string
	// Superuser runs commands as root of the user namespace, and Loopback brings that interface up.
	Superuser, Loopback bool
	// Limits has Memory, Disk, Inodes and Processes set.
	Limits api.WorkspaceLimits
	CPUs   []int
	// From is a container with the same Image and Superuser, whose files are copied.
	// It may have stopped, but must not be destroyed meanwhile.
	From *Container
}

// Container is safe for concurrent use.
type Container struct {
	monitor   *boxes.Monitor
	handle    protocol.Handle
	superuser bool
	stopped   chan struct{}
	pace      *pace
}

// Create returns a container that runs. The caller must destroy it.
func Create(ctx context.Context, monitor *boxes.Monitor, spec Spec) (*Container, error) {
	defer runtime.KeepAlive(spec.Setup)
	request := protocol.CreateWorkspace{
		Setup: spec.Setup.Handle(), Image: boxes.Tree(spec.Image), Policy: spec.Policy, Superuser: spec.Superuser, Loopback: spec.Loopback,
		Limits: Limits(spec.Limits), CPUs: spec.CPUs,
	}
	if spec.From != nil {
		request.From = spec.From.handle
	}
	handle, err := boxes.Call(ctx, monitor, request)
	if err != nil {
		return nil, err
	}
	c := &Container{monitor: monitor, handle: handle, superuser: spec.Superuser, stopped: make(chan struct{}), pace: newPace()}
	go func() {
		defer close(c.stopped)
		_, _ = boxes.Ask(monitor, protocol.AwaitWorkspace{Workspace: handle}) // It fails once the container is gone.
	}()
	return c, nil
}

// Limits returns those that the monitor enforces.
func Limits(l api.WorkspaceLimits) protocol.WorkspaceLimits {
	return protocol.WorkspaceLimits{Memory: int64(l.Memory), Disk: int64(l.Disk), Inodes: l.Inodes, Processes: l.Processes}
}

// Stopped is closed when init is gone, and every process with it.
func (c *Container) Stopped() <-chan struct{} { return c.stopped }

// Bind returns a TCP socket that is bound to a port of the container's loopback.
func (c *Container) Bind(port uint16) (*os.File, error) {
	return boxes.Ask(c.monitor, protocol.Listen{In: c.handle, Port: port})
}

// DefaultEnv returns the variables that a login would set.
func (c *Container) DefaultEnv() map[string]string {
	user := api.WorkspaceUser
	if c.superuser {
		user = "root"
	}
	return map[string]string{
		"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME": api.WorkspaceDir, "USER": user, "LOGNAME": user, "LANG": "C.UTF-8",
	}
}

// Usage leaves Commands to the caller.
func (c *Container) Usage() (api.WorkspaceUsage, error) {
	u, err := boxes.Ask(c.monitor, protocol.MeasureWorkspace{Workspace: c.handle})
	return api.WorkspaceUsage{CPU: api.Duration(u.CPU), Memory: api.Size(u.Memory), Disk: api.Size(u.Disk), Inodes: u.Inodes, Processes: u.Processes}, err
}

// Destroy ends every process and frees the files. Further calls do nothing.
func (c *Container) Destroy() error {
	_, err := boxes.Ask(c.monitor, protocol.Release{Handle: c.handle})
	return err
}
