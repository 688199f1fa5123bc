// Package container runs one long-lived sandbox: an init that forks commands,
// on a writable root. It knows nothing of ids, owners or quotas.
//
// Init is C, for the reasons that a box's is, and so that an idle workspace costs
// next to no memory. It holds no policy: identity and filter come with each command.
// Package launcher starts it, and package overlay makes its root.
package container

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/launcher"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/message"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/overlay"
	"github.com/sandboxd/sandboxd/seccomp"
)

// Container is safe for concurrent use.
type Container struct {
	superuser          bool
	filter, copyFilter *seccomp.Filter

	uids    *isolate.Range
	group   cgroups.Group
	store   *os.File
	control *message.Conn
	handles launcher.Handles

	stopped  chan struct{}
	commands atomic.Uint64
	pace     *pace

	// files is held for reading while the numbers of the descriptors above are in use.
	files     sync.RWMutex
	destroyed bool
}

func (c *Container) ids() overlay.IDs { return overlay.IDs(c.uids.First()) }

// userID is that of commands, as they see it.
func (c *Container) userID() uint32 {
	if c.superuser {
		return 0
	}
	return overlay.UserID
}

// watch waits for the end of init, which says nothing more once it is ready.
func (c *Container) watch() {
	_, _, _ = c.control.Receive(make([]byte, 1))
	close(c.stopped)
}

// Stopped is closed when init is gone, and every process with it.
func (c *Container) Stopped() <-chan struct{} { return c.stopped }

// Network is the network namespace. The container keeps ownership.
func (c *Container) Network() *os.File { return c.handles.Network }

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
	c.files.RLock()
	defer c.files.RUnlock()
	if c.destroyed {
		return api.WorkspaceUsage{}, os.ErrClosed
	}
	total, totalErr := c.group.Usage()
	now, nowErr := c.group.Current()
	bytes, inodes, diskErr := overlay.Used(c.store)
	return api.WorkspaceUsage{
		CPU: api.Duration(total.CPU), Memory: api.Size(now.MemoryBytes), Disk: api.Size(bytes), Inodes: inodes,
		Processes: max(now.Processes-1, 0), // less init
	}, errors.Join(totalErr, nowErr, diskErr)
}

// Destroy ends every process and frees the files. Further calls do nothing.
func (c *Container) Destroy() error {
	c.files.Lock()
	defer c.files.Unlock()
	if c.destroyed {
		return nil
	}
	c.destroyed = true
	if c.control != nil {
		c.control.Close()
	}
	message.CloseAll(c.handles.Network, c.handles.Terminals, c.store)
	if c.group != nil {
		if err := errors.Join(c.group.Kill(), c.group.Remove()); err != nil {
			return err // a process may be left, so the UIDs stay taken
		}
	}
	if c.uids != nil {
		c.uids.Release()
	}
	return nil
}
