package image

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// maxLinkChain bounds hard links to hard links.
	maxLinkChain = 32
	// Up to fewEntries are synced one by one. For more it is quicker to sync the whole
	// file system, though that waits for everybody's writes.
	fewEntries = 128
)

// finish turns the unpacked entries into a finished image.
func (u *unpacker) finish() (unpacked, error) {
	paths := slices.Sorted(maps.Keys(u.entries))
	for _, name := range paths {
		if u.entries[name].kind == hardLink {
			if err := u.link(name); err != nil {
				return unpacked{}, err
			}
		}
	}
	keepSourceTimes(u.entries)
	added, err := u.addStandIns()
	if err != nil {
		return unpacked{}, err
	}
	for _, name := range slices.Concat(paths, added) {
		if err := u.settle(name); err != nil {
			return unpacked{}, err
		}
	}
	records := recordsOf(paths, u.entries)
	var recordBytes int64
	for _, r := range records {
		recordBytes += int64(len(r.String()))
	}
	img := api.Image{Digest: digestOf(paths, u.entries), Size: api.Size(u.size), Entries: len(paths) - 1}
	return unpacked{img, records}, u.needRoom(recordBytes)
}

// link makes a hard link into what its target is, so that the digest does not
// tell it from a copy.
func (u *unpacker) link(name string) error {
	e, from := u.entries[name], name
	target := e
	for range maxLinkChain {
		if target != nil && target.kind == hardLink {
			from = target.content
			target = u.entries[from]
		}
	}
	if target == nil || target.kind != file && target.kind != symlink {
		return badEntry(name, "is a hard link to %.200q, which is not a file in the image", e.content)
	}
	*e = *target
	switch {
	case e.kind == symlink:
		return u.create(name, e, nil)
	case strings.HasSuffix(name, ".py") || strings.HasSuffix(from, ".py"):
		// A Python source may need a time of its own, and so an inode.
		if err := u.charge(e.size); err != nil {
			return err
		}
		return u.with(from, func(f *os.File) error { return u.create(name, e, f) })
	}
	if err := u.needRoom(0); err != nil {
		return err
	}
	return u.root.Link(from, name)
}

// settle gives an entry its time and mode.
func (u *unpacker) settle(name string) error {
	if err := u.ctx.Err(); err != nil {
		return err
	}
	e := u.entries[name]
	when := time.Unix(e.time, 0)
	if e.kind == symlink {
		// os.Root has no way to set the time of a link itself.
		return u.with(path.Dir(name), func(dir *os.File) error {
			at := unix.NsecToTimespec(when.UnixNano())
			return os.NewSyscallError("utimensat",
				unix.UtimesNanoAt(int(dir.Fd()), path.Base(name), []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW))
		})
	}
	return u.with(name, func(f *os.File) error {
		at := unix.NsecToTimeval(when.UnixNano())
		return errors.Join(f.Chmod(e.mode), os.NewSyscallError("futimes", unix.Futimes(int(f.Fd()), []unix.Timeval{at, at})))
	})
}

func (u *unpacker) with(name string, use func(*os.File) error) error {
	f, err := u.root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

// sync puts a sealed tree on disk, with its new owner.
func (s *Store) sync(img api.Image) error {
	h := &Handle{store: s, digest: img.Digest}
	return h.walk(".", func(_ string, f *os.File, info fs.FileInfo) error {
		if img.Entries > fewEntries {
			return cmp.Or(os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd()))), fs.SkipDir)
		} else if info.Mode().Type() == fs.ModeSymlink {
			return nil
		}
		return f.Sync()
	})
}
