package disk

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

const (
	// maxFrozen bounds the layers of a disk, since each slows the search for a name. Past it, a fork copies.
	maxFrozen = 32
	// mergedLayer is a finished merge of a disk's own layers, which replaces them.
	mergedLayer = topLayer + ".merged"
	// unmappedMark says that the top layer may hold the host's numbers for owners, and so cannot be shared.
	unmappedMark = topLayer + ".unmapped"
)

// Disk is one that is in use.
type Disk struct {
	store *Store
	name  string
	// OnImage says that the lowest layer is a whole root.
	OnImage bool
	frozen  []*layer
	top     *layer
	// own is what the frozen layers take of the caps.
	own Caps
}

// Use mounts a disk, which the caller must close. The owners of its files are stored as the
// workspace sees them, or, for a kernel that cannot map them, counted from a firstID other than 0.
func (s *Store) Use(ctx context.Context, name string, caps Caps, firstID uint32) (*Disk, error) {
	unlock, err := s.lock(name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if s.inUse(name) != nil {
		return nil, errors.New("the disk is in use")
	}
	d := &Disk{store: s, name: name}
	if firstID != 0 {
		err = s.markUnmapped(name)
	}
	if err == nil {
		err = d.open(ctx, caps, firstID)
	}
	if err == nil && firstID == 0 {
		err = s.root.RemoveAll(name + "/" + unmappedMark)
	}
	if err != nil {
		d.unmount()
		return nil, err
	}
	d.top.dropSpare()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[name] = d
	return d, nil
}

func (s *Store) markUnmapped(name string) error {
	return errors.Join(s.root.WriteFile(name+"/"+unmappedMark, nil, 0o600), s.sync(name))
}

func (d *Disk) open(ctx context.Context, caps Caps, firstID uint32) error {
	s := d.store
	if err := errors.Join(s.finishMerge(d.name), s.thaw(d.name)); err != nil {
		return err
	}
	own, err := d.mountLayers()
	if err != nil {
		return err
	}
	left := Caps{caps.Bytes - d.own.Bytes, caps.Inodes - d.own.Inodes}
	// Deleting a frozen file frees nothing, so a disk that is short of room takes its files back.
	cramped := d.own != Caps{} && (left.Bytes < caps.Bytes/8 || left.Inodes < caps.Inodes/8)
	renumber := slices.ContainsFunc(own, func(l *layer) bool { return l.firstID() != firstID })
	if renumber && d.top != nil {
		// This cannot be put off, and the copy of a full layer may take a little more.
		used, err := d.Used()
		if err != nil {
			return err
		}
		caps = Caps{max(caps.Bytes, used.Bytes+256<<10), max(caps.Inodes, used.Inodes+64)}
	}
	if cramped || renumber {
		switch err := d.merge(ctx, own, caps, firstID); {
		case err == nil:
			d.unmount()
			if err := s.finishMerge(d.name); err != nil {
				return err
			}
			_, err = d.mountLayers()
			return err
		case renumber || ctx.Err() != nil:
			return err
		}
		// Whatever kept its files from being copied, it can still run as it is.
	}
	if d.top == nil {
		// The least is enough to mount it, and to delete files.
		d.top, err = s.newLayer(ctx, d.name+"/"+topLayer, Caps{max(left.Bytes, 1<<20), max(left.Inodes, 64)}, nil)
	}
	return err
}

// mountLayers returns those that count against the caps, lowest first.
func (d *Disk) mountLayers() (own []*layer, err error) {
	s := d.store
	paths, err := s.frozen(d.name)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		l, err := s.openLayer(path, true)
		if err != nil {
			return nil, err
		}
		d.frozen, d.OnImage = append(d.frozen, l), d.OnImage || strings.HasSuffix(path, imageLayer)
		if strings.HasSuffix(path, ownLayer) {
			used, err := l.used()
			if err != nil {
				return nil, err
			}
			own, d.own = append(own, l), Caps{d.own.Bytes + used.Bytes, d.own.Inodes + used.Inodes}
		}
	}
	if found, err := s.exists(d.name + "/" + topLayer); !found {
		return own, err
	}
	d.top, err = s.openLayer(d.name+"/"+topLayer, false)
	return append(own, d.top), err
}

// thaw lets a disk write to its last layer again, if the forks that shared it are gone.
func (s *Store) thaw(name string) error {
	paths, err := s.frozen(name)
	if err != nil || len(paths) == 0 || !strings.HasSuffix(paths[len(paths)-1], ownLayer) {
		return err
	}
	last, top := paths[len(paths)-1], name+"/"+topLayer
	if found, err := s.exists(top); found || err != nil {
		return err
	}
	if info, err := s.root.Lstat(last); err != nil || statOf(info).Nlink > 1 {
		return err
	}
	return s.root.Rename(last, top)
}

func (d *Disk) merge(ctx context.Context, own []*layer, caps Caps, firstID uint32) error {
	merged, err := d.store.newLayer(ctx, d.name+"/"+mergedLayer, caps, func(l *layer) error { return l.merge(ctx, own, firstID, caps) })
	if err == nil {
		merged.close()
	}
	return err
}

// finishMerge puts a merged layer in the place of those that it was made of, also after a crash.
func (s *Store) finishMerge(name string) error {
	if found, err := s.exists(name + "/" + mergedLayer); !found {
		return err
	}
	paths, err := s.frozen(name)
	for _, path := range paths {
		if strings.HasSuffix(path, ownLayer) {
			err = errors.Join(err, s.root.Remove(path))
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(s.root.Rename(name+"/"+mergedLayer, name+"/"+topLayer), s.sync(name))
}

// Mounts returns new detached mounts of the layers, with the one to write to last. The caller closes them.
func (d *Disk) Mounts() (mounts []*os.File, err error) {
	for _, l := range append(slices.Clone(d.frozen), d.top) {
		mount, err := l.device.mount()
		if err != nil {
			helper.CloseAll(mounts...)
			return nil, err
		}
		mounts = append(mounts, mount)
	}
	return mounts, nil
}

// Used returns what counts against the caps.
func (d *Disk) Used() (Caps, error) {
	used, err := d.top.used()
	return Caps{used.Bytes + d.own.Bytes, used.Inodes + d.own.Inodes}, err
}

// Close returns once the files are on the host's disk and out of its memory. All of Mounts must be gone.
func (d *Disk) Close() error {
	s := d.store
	defer s.changing.lock(d.name)()
	d.unmount()
	s.mu.Lock()
	delete(s.open, d.name)
	s.mu.Unlock()
	top, err := s.root.Open(d.name + "/" + topLayer)
	if err != nil {
		return err
	}
	defer helper.CloseAll(top)
	return lockUnmounted(top)
}

func (d *Disk) unmount() {
	if d.top != nil {
		d.top.close()
	}
	closeLayers(d.frozen)
	d.top, d.frozen, d.own = nil, nil, Caps{}
}
