package overlay

import (
	"syscall"

	"github.com/sandboxd/sandboxd/isolate"
)

// The IDs inside a workspace that have a meaning. Each is a UID and a GID.
const (
	// UserID is api.WorkspaceUser. The IDs below it are a distribution's own.
	UserID   = 1000
	nobodyID = 65534
	// plainIDs are mapped from 0 up. The last ID of the range is left for nobody.
	plainIDs = isolate.RangeSize - 1
)

// IDs is a leased range, by its first ID on the host.
type IDs uint32

// Host returns the host's number for an ID that is at most UserID.
func (r IDs) Host(id uint32) uint32 { return uint32(r) + id }

// Map is the workspace's own mapping.
func (r IDs) Map() []syscall.SysProcIDMap {
	return []syscall.SysProcIDMap{
		{ContainerID: 0, HostID: int(r), Size: plainIDs},
		{ContainerID: nobodyID, HostID: int(r) + plainIDs, Size: 1},
	}
}

// SystemMap is the mapping for lower layers. It stops short of UserID, so that the
// workspace's user does not own the files of the host's first person.
func (r IDs) SystemMap() []syscall.SysProcIDMap {
	return []syscall.SysProcIDMap{{ContainerID: 0, HostID: int(r), Size: UserID}}
}

// ofSystem applies SystemMap to the owner of a file.
func (r IDs) ofSystem(id uint32) uint32 {
	if id < UserID {
		return r.Host(id)
	}
	return id
}

// moveTo returns the ID of the range to that stands where id does in r.
func (r IDs) moveTo(to IDs, id uint32) uint32 {
	if offset := id - uint32(r); offset < isolate.RangeSize {
		return to.Host(offset)
	}
	return id
}
