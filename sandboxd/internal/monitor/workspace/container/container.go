// Package container runs one long-lived sandbox: an init that forks commands,
// on a writable root. It knows nothing of ids, owners or quotas.
//
// Init is C, for the reasons that a box's is, and so that an idle workspace costs
// next to no memory. It holds no policy: identity and filter come with each command.
// Package launcher starts it, and package overlay makes its root.
package container

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/launcher"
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
	control *net.UnixConn
	handles launcher.Handles

	// stopped is closed when init is gone, and every process with it.
	stopped  chan struct{}
	commands atomic.Uint64
	live     *atomic.Int64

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
	_, _ = c.control.Read(make([]byte, 1))
	close(c.stopped)
}

// use keeps the container from being destroyed during do.
func (c *Container) use(do func() error) error {
	c.files.RLock()
	defer c.files.RUnlock()
	if c.destroyed {
		return net.ErrClosed
	}
	return do()
}

// Network opens the network namespace.
func (c *Container) Network() (namespace *os.File, err error) {
	err = c.use(func() error {
		namespace, err = os.Open(fmt.Sprintf("/proc/self/fd/%d", c.handles.Network.Fd()))
		return err
	})
	return namespace, err
}

func (c *Container) usage() (u protocol.WorkspaceUsage, err error) {
	err = c.use(func() error {
		total, totalErr := c.group.Usage()
		now, nowErr := c.group.Current()
		u.Disk, u.Inodes, err = overlay.Used(c.store)
		u.CPU, u.Memory, u.Processes = total.CPU, now.MemoryBytes, max(now.Processes-1, 0) // less init
		return errors.Join(totalErr, nowErr, err)
	})
	return u, err
}

// Release ends every process and frees the files. Further calls do nothing.
func (c *Container) Release() error {
	c.files.Lock()
	defer c.files.Unlock()
	if c.destroyed {
		return nil
	}
	c.destroyed = true
	defer c.live.Add(-1)
	if c.control != nil {
		_ = c.control.Close()
	}
	helper.CloseAll(c.handles.Network, c.handles.Terminals, c.store)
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
