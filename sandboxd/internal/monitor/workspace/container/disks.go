package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
)

var errBeyondPlan = errors.New("it is beyond the bounds of the configuration")

func caps(l protocol.WorkspaceLimits) disk.Caps { return disk.Caps{Bytes: l.Disk, Inodes: l.Inodes} }

// MakeDisk makes an empty disk.
func (h *Host) MakeDisk(ctx context.Context, q protocol.MakeDisk) (none wire.None, err error) {
	if h.Plan().Workspaces.MaxCount == 0 {
		return none, errBeyondPlan
	} else if h.broken != nil {
		return none, h.broken
	} else if q.Image == "" {
		return none, h.disks.Make(ctx, q.Disk, nil)
	}
	image := disk.Image{Name: q.Image, Attributes: q.Attributes}
	if image.Tree, err = h.Trees().Open(q.Image, "."); image.Tree == nil {
		return none, fmt.Errorf("open image %.80q: %w", q.Image, cmp.Or(err, os.ErrNotExist))
	}
	defer helper.CloseAll(image.Tree)
	if q.Disk == "" {
		return none, explainDisk(h.disks.Prepare(ctx, image), protocol.WorkspaceLimits{})
	}
	return none, explainDisk(h.disks.Make(ctx, q.Disk, &image), protocol.WorkspaceLimits{})
}

// ForkDisk makes a disk with the files of another.
func (h *Host) ForkDisk(ctx context.Context, q protocol.ForkDisk) (none wire.None, err error) {
	if err := cmp.Or(h.checkLimits(q.Limits), h.broken); err != nil {
		return none, err
	}
	return none, explainDisk(h.disks.Fork(ctx, q.Disk, q.From, caps(q.Limits)), q.Limits)
}

// RemoveDisk deletes a disk.
func (h *Host) RemoveDisk(_ context.Context, q protocol.RemoveDisk) (none wire.None, err error) {
	if h.broken != nil {
		return none, h.broken
	}
	return none, h.disks.Remove(q.Disk)
}

// ForgetImage implements monitor.Workspaces.
func (h *Host) ForgetImage(image string) error {
	if h.broken != nil {
		return nil
	}
	return h.disks.Forget(image)
}

// explainDisk names the limit that was in the way, if one was.
func explainDisk(err error, limits protocol.WorkspaceLimits) error {
	switch {
	case errors.Is(err, disk.ErrHostFull):
		return refuse(api.CodeDiskFull, "%v", disk.ErrHostFull)
	case errors.Is(err, disk.ErrNoRoom) && limits.Disk > 0:
		return refuse(api.CodeInvalidRequest, "the workspace's files do not fit in %v and %d inodes: raise its disk or inode limit",
			api.Size(limits.Disk), limits.Inodes)
	case errors.Is(err, disk.ErrTooDeep):
		return refuse(api.CodeInvalidRequest, "directories that nest more than %d deep cannot be copied: stop the workspace, and fork it then", disk.MaxDepth)
	}
	return err
}
