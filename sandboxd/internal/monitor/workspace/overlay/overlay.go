// Package overlay makes a workspace's writable root out of its disk.
//
// A disk on an image needs one overlay. On the host's root, each directory mount gets
// its own, since a lower layer shows no mounts. All have their upper directories in
// the disk's top layer, so that one cap covers them.
//
// Mount changes the mount namespace of its caller, which must be a private one.
package overlay

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
)

// Plan describes one root.
type Plan struct {
	IDs IDs
	// MapsOwners is false for a kernel that has no overlays on ID-mapped mounts.
	MapsOwners bool
	// Superuser says that commands run as root, who must then own the lower files.
	Superuser bool
	// Fresh asks for a home and accounts.
	Fresh bool
	// Memory is the workspace's limit, of which /dev/shm may take half.
	Memory int64
	// Private, if set, saves the search for the host's files that root must not read.
	Private *Private
}

// Config is a Plan with its files.
type Config struct {
	Plan
	// Scratch is an empty directory on a tmpfs, and Target the one to mount the root on.
	Scratch, Target string
	// Layers is the result of disk.Disk.Mounts. Host is a detached copy of the host's root, or nil on an image.
	Layers []*os.File
	Host   *os.File
	// DiskOwners and HostOwners are user namespaces with IDs.DiskMap and IDs.SystemMap.
	DiskOwners, HostOwners *os.File
}

type builder struct {
	Config
	// top and frozen, highest first, are where the layers are attached.
	top    string
	frozen []string
}

// Mount mounts the root at c.Target, with all but /proc, /sys and /dev/pts. It returns
// the private files that it has hidden, if it had to.
func Mount(c Config) (*Private, error) {
	b := &builder{Config: c}
	if err := b.attachLayers(); err != nil {
		return nil, err
	}
	var err error
	if c.Host != nil {
		err = b.mountHost()
	} else {
		err = b.mountOverlay("/", c.Target)
	}
	if err == nil {
		err = prepare(c.Target, c.Plan)
	}
	if err == nil {
		err = b.mountDev()
	}
	return b.Private, err
}

func (b *builder) attachLayers() error {
	for i, layer := range slices.Backward(b.Layers) {
		if b.MapsOwners {
			if err := mapOwners(layer, b.DiskOwners); err != nil {
				return os.NewSyscallError("map the owners of a layer", err)
			}
		}
		path := b.Scratch + "/" + strconv.Itoa(i)
		if err := attachNew(layer, path); err != nil {
			return err
		}
		if b.top == "" {
			b.top = path
		} else {
			b.frozen = append(b.frozen, path)
		}
	}
	root := b.IDs.Host(0)
	return errors.Join(makeDir(b.top+"/"+disk.Uppers, 0o700, root, root), makeDir(b.top+"/work", 0o700, root, root))
}

// mountOverlay mounts on target the disk's files for a mount point, over the directories of the host.
func (b *builder) mountOverlay(point, target string, ofHost ...string) error {
	name := disk.OverlayName(point)
	upper, work := b.top+"/"+disk.Uppers+"/"+name, b.top+"/work/"+name
	var lowers []string
	for _, layer := range b.frozen {
		if dir := layer + "/" + disk.Uppers + "/" + name; unix.Access(dir, unix.F_OK) == nil {
			lowers = append(lowers, dir)
		}
	}
	// The upper directory gives the overlay's top its owner and mode.
	var below unix.Stat_t
	onDisk := len(lowers) > 0
	lowers = append(lowers, ofHost...)
	if err := unix.Stat(lowers[0], &below); err != nil {
		return pathError("stat", lowers[0], err)
	} else if !onDisk || !b.MapsOwners {
		below.Uid, below.Gid = b.IDs.Host(0), b.IDs.Host(0)
	}
	if err := errors.Join(makeDir(upper, below.Mode|0o200, below.Uid, below.Gid), makeDir(work, 0o700, 0, 0)); err != nil {
		return err
	}
	flags := uintptr(unix.MS_NODEV | unix.MS_NOSUID)
	if b.Superuser {
		flags = unix.MS_NODEV // The kernel heeds set-ID bits only for owners that the workspace maps.
	}
	// With these features off, a layer refers to nothing below it and can be copied or
	// frozen, and no rename brings to light what a mount or a whiteout hides.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,redirect_dir=nofollow,metacopy=off,index=off,xino=off",
		strings.Join(lowers, ":"), upper, work)
	switch err := unix.Mount("workspace", target, "overlay", flags, options); {
	case err == unix.ENODEV:
		return errors.New("the kernel has no overlay file system: load the module overlay")
	case err == unix.EINVAL && b.Superuser:
		return fmt.Errorf("root in a workspace needs overlays on ID-mapped mounts, which came with Linux 5.19: %w", err)
	default:
		return os.NewSyscallError("mount overlay", err)
	}
}
