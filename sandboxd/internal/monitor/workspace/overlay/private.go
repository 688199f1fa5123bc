package overlay

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// public reports whether everyone may read what has this mode.
func public(mode uint32) bool {
	if mode&unix.S_IFMT == unix.S_IFDIR {
		return mode&0o005 == 0o005
	}
	return mode&0o004 != 0
}

// reachable reports whether everyone may pass through the directories that lead to a mount point.
func reachable(host, point string) bool {
	for dir := point; dir != "/"; {
		dir = filepath.Dir(dir)
		var stat unix.Stat_t
		if unix.Lstat(host+dir, &stat) != nil || !public(stat.Mode) {
			return false
		}
	}
	return true
}

// Private lists the host's files that not everyone may read. The workspace's root owns them,
// and must see no more of them than a run does.
type Private struct {
	// Points are the mount points that have been searched.
	Points []string
	Files  []PrivateFile
}

// PrivateFile has a Path from the mount point that it is below.
type PrivateFile struct{ Point, Path string }

// hidePrivate makes the layer cover, which whites out the private files of lower.
func (b *builder) hidePrivate(point, lower, cover string) error {
	if !slices.Contains(b.Private.Points, point) {
		b.Private.Points = append(b.Private.Points, point)
		var found []string
		if err := findPrivate(unix.AT_FDCWD, lower, "", &found); err != nil {
			return err
		}
		for _, path := range found {
			b.Private.Files = append(b.Private.Files, PrivateFile{point, path})
		}
	}
	if err := mirror(lower, cover, "/"); err != nil {
		return err
	}
	for _, file := range b.Private.Files {
		if file.Point != point {
			continue
		}
		err := mirror(lower, cover, filepath.Dir(file.Path))
		if err == nil {
			err = pathError("white out", file.Path, unix.Mknod(cover+file.Path, unix.S_IFCHR, 0))
		}
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return nil
}

func findPrivate(parent int, name, path string, found *[]string) error {
	fd, err := unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == unix.ENOENT {
		return nil
	} else if err != nil {
		return pathError("open", path, err)
	}
	dir := os.NewFile(uintptr(fd), name)
	defer func() { _ = dir.Close() }()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			continue
		}
		var stat unix.Stat_t
		switch err := unix.Fstatat(fd, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW); {
		case err == unix.ENOENT:
		case err != nil:
			return pathError("stat", path+"/"+entry.Name(), err)
		case !public(stat.Mode):
			*found = append(*found, path+"/"+entry.Name())
		case entry.IsDir():
			if err := findPrivate(fd, entry.Name(), path+"/"+entry.Name(), found); err != nil {
				return err
			}
		}
	}
	return nil
}

// mirror makes in cover the directories that lead to dir, as they are in lower.
func mirror(lower, cover, dir string) error {
	if unix.Access(cover+dir, unix.F_OK) == nil {
		return nil
	}
	if dir != "/" {
		if err := mirror(lower, cover, filepath.Dir(dir)); err != nil {
			return err
		}
	}
	var stat unix.Stat_t
	if err := unix.Lstat(lower+dir, &stat); err != nil {
		return pathError("stat", dir, err)
	}
	return makeDir(cover+dir, stat.Mode, stat.Uid, stat.Gid)
}
