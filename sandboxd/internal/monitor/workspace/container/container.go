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

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/limits"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/overlay"
	"github.com/sandboxd/sandboxd/seccomp"
)

// Container is safe for concurrent use.
type Container struct {
	// setID says that commands heed set-ID bits.
	superuser, boots, setID bool
	// ownFilter confines what is no command, which a named policy might not let work.
	filter, ownFilter *seccomp.Filter

	uids    *isolate.Range
	ids     overlay.IDs
	group   *limits.Group
	disk    *disk.Disk
	control *net.UnixConn
	// network is the namespace, and terminals the directory /dev/pts.
	network, terminals *os.File

	// first is the PID 1 that commands see. Init ends with it.
	first    *process
	commands atomic.Uint64
	live     *atomic.Int64

	// files is held for reading while the numbers of the descriptors above are in use.
	files     sync.RWMutex
	destroyed bool
}

// userID is that of commands, as they see it.
func (c *Container) userID() uint32 {
	if c.superuser {
		return 0
	}
	return overlay.UserID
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
		namespace, err = os.Open(fmt.Sprintf("/proc/self/fd/%d", c.network.Fd()))
		return err
	})
	return namespace, err
}

func (c *Container) usage() (u protocol.WorkspaceUsage, err error) {
	err = c.use(func() error {
		used, diskErr := c.disk.Used()
		u, err = c.group.Usage()
		u.Disk, u.Inodes = used.Bytes, used.Inodes
		return errors.Join(err, diskErr)
	})
	return u, err
}

// Release ends every process and unmounts the disk. Further calls do nothing.
func (c *Container) Release() error {
	c.files.Lock()
	defer c.files.Unlock()
	if c.destroyed {
		return nil
	}
	c.destroyed = true
	if c.control != nil {
		_ = c.control.Close()
	}
	if c.first != nil {
		_ = c.first.Release()
	}
	helper.CloseAll(c.network, c.terminals)
	if c.group != nil {
		if err := c.group.Remove(); err != nil {
			return err // A process may be left, so the UIDs and the disk stay taken.
		}
	}
	c.live.Add(-1)
	if c.uids != nil {
		c.uids.Release()
	}
	if c.disk == nil {
		return nil
	}
	return c.disk.Close()
}
