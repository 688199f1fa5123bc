package disk

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// The names of layers, and the ends of those of frozen ones.
const (
	topLayer                          = "top"
	imageLayer, sharedLayer, ownLayer = ".image", ".shared", ".own"
	draftSuffix                       = ".new"
)

// Uppers is the directory of a layer that holds the overlays' files.
const Uppers = "upper"

// layer is one that is mounted.
type layer struct {
	store  *Store
	device *device
	top    *os.File
}

func (s *Store) openLayer(name string, readOnly bool) (_ *layer, err error) {
	l := &layer{store: s}
	if l.device, err = s.attach(name, readOnly); err != nil {
		return nil, err
	}
	if l.top, err = l.device.mount(); err != nil {
		s.detach(l.device)
		return nil, err
	}
	return l, nil
}

func (l *layer) fd() int { return int(l.top.Fd()) }

func (l *layer) close() {
	helper.CloseAll(l.top)
	l.store.detach(l.device)
}

func closeLayers(layers []*layer) {
	for _, l := range layers {
		l.close()
	}
}

func (l *layer) sync() error {
	dir, err := openDir(l.fd(), ".")
	if err != nil {
		return err
	}
	defer helper.CloseAll(dir)
	return os.NewSyscallError("syncfs", unix.Syncfs(int(dir.Fd())))
}

// used returns what the layer's files take.
func (l *layer) used() (Caps, error) {
	var now unix.Statfs_t
	var spare unix.Stat_t
	if err := unix.Fstatfs(l.fd(), &now); err != nil {
		return Caps{}, os.NewSyscallError("statfs", err)
	}
	if err := unix.Fstatat(l.fd(), ballast, &spare, 0); err != nil && err != unix.ENOENT {
		return Caps{}, pathError("stat", ballast, err)
	}
	return Caps{int64(now.Blocks-now.Bfree)*blockSize - spare.Blocks*512, max(int(now.Files-now.Ffree)-ownInodes, 0)}, nil
}

// firstID returns the number that stands for the workspace's root in this layer.
func (l *layer) firstID() uint32 {
	var uppers unix.Stat_t
	_ = unix.Fstatat(l.fd(), Uppers, &uppers, 0) // A layer without it has no files.
	return uppers.Uid
}

// merge fills a new layer with the files of others, lowest first, and numbers their owners from firstID.
func (l *layer) merge(ctx context.Context, from []*layer, firstID uint32, caps Caps) error {
	for _, source := range slices.Backward(from) {
		old := source.firstID()
		renumber := func(id uint32) uint32 {
			if id-old < renumberedIDs {
				return id - old + firstID
			}
			return id
		}
		if err := CopyTree(ctx, source.fd(), Uppers, l.fd(), Uppers, renumber, 2*caps.Inodes+4096); err != nil {
			return fmt.Errorf("copy the files: %w", err)
		}
	}
	return nil
}

// renumberedIDs covers those of a workspace without root, the only kind that is ever renumbered.
const renumberedIDs = 1023

// frozen lists the frozen layers of a disk, lowest first, by their paths.
func (s *Store) frozen(disk string) (paths []string, err error) {
	entries, err := fs.ReadDir(s.root.FS(), disk)
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, topLayer) && !strings.HasSuffix(name, draftSuffix) {
			paths = append(paths, disk+"/"+name)
		}
	}
	return paths, err
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: path, Err: err}
}
