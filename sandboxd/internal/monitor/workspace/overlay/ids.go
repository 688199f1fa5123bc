package overlay

import (
	"syscall"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
)

// The IDs inside a workspace that have a meaning. Each is a UID and a GID.
const (
	// UserID is api.WorkspaceUser. The IDs below it are a distribution's own.
	UserID   = 1000
	nobodyID = 65534
)

// IDs is a leased range on the host.
type IDs struct{ First, Count uint32 }

// Host returns the host's number for an ID that is at most UserID.
func (r IDs) Host(id uint32) uint32 { return r.First + id }

// Map is the workspace's own mapping. A range that stops short of nobody leaves its last ID for that.
func (r IDs) Map() []syscall.SysProcIDMap {
	first, count := int(r.First), int(r.Count)
	if count > nobodyID {
		return []syscall.SysProcIDMap{{ContainerID: 0, HostID: first, Size: count}}
	}
	return []syscall.SysProcIDMap{{ContainerID: 0, HostID: first, Size: count - 1}, {ContainerID: nobodyID, HostID: first + count - 1, Size: 1}}
}

// DiskMap is the mapping for the layers of a disk, which so keep their owners under any lease.
// It has a number for the host's root too, as whom an overlay makes its own entries.
func (r IDs) DiskMap() []syscall.SysProcIDMap {
	return append(r.Map(), syscall.SysProcIDMap{ContainerID: disk.StoredIDs, HostID: 0, Size: 1})
}

// SystemMap is the mapping for the host's files. It stops short of UserID, so that the
// workspace's user does not own the files of the host's first person.
func (r IDs) SystemMap() []syscall.SysProcIDMap {
	return []syscall.SysProcIDMap{{ContainerID: 0, HostID: int(r.First), Size: UserID}}
}

// ofSystem applies SystemMap to the owner of a file.
func (r IDs) ofSystem(id uint32) uint32 {
	if id < UserID {
		return r.Host(id)
	}
	return id
}
