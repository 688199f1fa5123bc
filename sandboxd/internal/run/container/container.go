// Package container is the server's side of a workspace's sandbox. The monitor builds it and
// starts its commands; their input and output pass through here, and never through root.
package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// ErrNotStopped says that processes of a container may be left.
var ErrNotStopped = errors.New("the workspace's processes could not be ended")

// Host makes disks, and containers on them.
type Host struct {
	Monitor *boxes.Monitor
	// Setup returns the one in force, which has the host's root and the policies.
	Setup func() *boxes.Setup
}

// MakeDisk makes a disk on an image, or with none on the host's root. Without an id it only makes the image ready.
func (h Host) MakeDisk(ctx context.Context, id string, image api.ImageDigest, attributes *os.File) error {
	_, err := boxes.Call(ctx, h.Monitor, protocol.MakeDisk{Disk: id, Image: boxes.Tree(image), Attributes: attributes})
	return err
}

// ForkDisk makes a disk with the files of another, which may be in use.
func (h Host) ForkDisk(ctx context.Context, id, from string, limits api.WorkspaceLimits) error {
	_, err := boxes.Call(ctx, h.Monitor, protocol.ForkDisk{Disk: id, From: from, Limits: Limits(limits)})
	return err
}

// RemoveDisk deletes a disk that is not in use, if it exists.
func (h Host) RemoveDisk(id string) error {
	_, err := boxes.Ask(h.Monitor, protocol.RemoveDisk{Disk: id})
	return err
}

// Spec describes a container. The fields are those of protocol.StartWorkspace.
type Spec struct {
	Disk, Policy                     string
	Fresh, Superuser, Boot, Loopback bool
	Limits                           api.WorkspaceLimits
	SharedMemory                     api.Size
	CPUs                             []int
}

// Container is safe for concurrent use.
type Container struct {
	monitor   *boxes.Monitor
	handle    protocol.Handle
	superuser bool
	pace      *pace
	// end is set before stopped is closed.
	end     api.CommandResult
	stopped chan struct{}
}

// Start returns a container that runs. The caller must destroy it.
func (h Host) Start(ctx context.Context, spec Spec) (*Container, error) {
	setup := h.Setup()
	defer runtime.KeepAlive(setup)
	handle, err := boxes.Call(ctx, h.Monitor, protocol.StartWorkspace{
		Disk: spec.Disk, Setup: setup.Handle(), Policy: spec.Policy, Fresh: spec.Fresh, Superuser: spec.Superuser, Boot: spec.Boot,
		Loopback: spec.Loopback, Limits: Limits(spec.Limits), SharedMemory: int64(spec.SharedMemory), CPUs: spec.CPUs,
	})
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == protocol.NotStopped {
		err = fmt.Errorf("%w: %s", ErrNotStopped, refusal.Message)
	}
	if err != nil {
		return nil, err
	}
	c := &Container{monitor: h.Monitor, handle: handle, superuser: spec.Superuser, stopped: make(chan struct{}), pace: newPace()}
	go func() {
		defer close(c.stopped)
		c.end = resultOf(boxes.Ask(c.monitor, protocol.AwaitWorkspace{Workspace: handle}))
	}()
	return c, nil
}

// Limits returns those that the monitor enforces.
func Limits(l api.WorkspaceLimits) protocol.WorkspaceLimits {
	return protocol.WorkspaceLimits{
		Memory: int64(l.Memory), Disk: int64(l.Disk), Inodes: l.Inodes, Processes: l.Processes, CPUWeight: l.CPUWeight, CPUPercent: l.CPUPercent,
	}
}

// Stopped is closed when PID 1 is gone, and every process with it.
func (c *Container) Stopped() <-chan struct{} { return c.stopped }

// End waits for that, and says how PID 1 has ended.
func (c *Container) End() api.CommandResult {
	<-c.stopped
	return c.end
}

// PowerOff asks systemd to shut down, and does not wait.
func (c *Container) PowerOff() error {
	_, err := boxes.Ask(c.monitor, protocol.PowerOff{Workspace: c.handle})
	return err
}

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

// Destroy ends every process, and frees the disk for another container. Further calls do nothing.
func (c *Container) Destroy() error {
	if _, err := boxes.Ask(c.monitor, protocol.Release{Handle: c.handle}); err != nil {
		return fmt.Errorf("%w: %w", ErrNotStopped, err)
	}
	return nil
}
