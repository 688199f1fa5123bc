package overlay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
)

// maxCopiedEntries bounds the tmpfs at the top of the host's root.
const maxCopiedEntries = 1 << 16

// mountHost mounts the disk over what runs see of the host.
func (b *builder) mountHost() error {
	host := b.Scratch + "/host"
	if err := attachNew(b.Host, host); err != nil {
		return err
	}
	if b.Superuser && b.Private == nil {
		b.Private = &Private{}
	}
	points, err := mountPoints(host)
	if err != nil {
		return err
	}
	for _, point := range points {
		// Root could make the directories that lead to it anew.
		if b.Superuser && !reachable(host, point) {
			continue
		}
		if err := b.mountPoint(host+point, point); err != nil {
			return fmt.Errorf("mount %s: %w", point, err)
		}
	}
	return nil
}

// mountPoints lists the mounts at and below top by their paths from there, parents first.
func mountPoints(top string) ([]string, error) {
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(top))
	if err != nil {
		return nil, fmt.Errorf("list mounts: %w", err)
	}
	var points []string
	for _, m := range mounts {
		point := "/" + strings.TrimPrefix(m.Mountpoint[len(top):], "/")
		if point != "/dev" {
			points = append(points, point)
		}
	}
	slices.Sort(points)
	return slices.Compact(points), nil
}

func (b *builder) mountPoint(path, point string) error {
	var top unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BASIC_STATS, &top)
	if err == unix.ENOENT || err == nil && top.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return nil // a later mount covers it
	} else if err != nil {
		return os.NewSyscallError("statx", err)
	}
	target, err := openBeneath(b.Target, point)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return nil // the workspace had something else there first
	} else if err != nil {
		return err
	}
	defer func() { _ = target.Close() }()
	source, err := cloneMount(path)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if top.Mode&unix.S_IFMT != unix.S_IFDIR || !public(uint32(top.Mode)) {
		// Single files and hidden directories stay read-only, with the host's owners.
		return attach(source, target)
	}
	lower := b.Scratch + "/" + disk.OverlayName(point)
	if err := b.attachOwned(source, lower); err != nil {
		return err
	}
	lowers := []string{lower}
	if b.Superuser {
		// A layer of its own, so that nothing done in the workspace can drop a whiteout.
		lowers = []string{lower + ".private", lower}
		if err := b.hidePrivate(point, lower, lowers[0]); err != nil {
			return fmt.Errorf("hide the host's private files: %w", err)
		}
	}
	return b.mountOverlay(point, "/proc/self/fd/"+strconv.Itoa(int(target.Fd())), lowers...)
}

// attachOwned attaches source at path so that the workspace's root owns what the host's does.
func (b *builder) attachOwned(source *os.File, path string) error {
	var mapErr error
	if b.MapsOwners {
		mapErr = mapOwners(source, b.HostOwners)
	}
	if mapErr == nil || !b.Superuser {
		// Without the mapping an ordinary user sees another owner, and has the same rights.
		return attachNew(source, path)
	}
	var fs unix.Statfs_t
	if err := unix.Fstatfs(int(source.Fd()), &fs); err != nil || fs.Type != unix.TMPFS_MAGIC {
		return fmt.Errorf("root in a workspace needs a file system with ID-mapped mounts, such as ext4, XFS or Btrfs: %w", mapErr)
	}
	// A tmpfs can be mapped only since Linux 6.3. The one at the top of a root is small.
	return disk.CopyTree(context.Background(), int(source.Fd()), ".", unix.AT_FDCWD, path, b.IDs.ofSystem, maxCopiedEntries)
}
