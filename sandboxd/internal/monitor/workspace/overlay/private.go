package overlay

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// public reports whether everyone may read what has this mode.
func public(mode uint32) bool {
	if mode&unix.S_IFMT == unix.S_IFDIR {
		return mode&0o005 == 0o005
	}
	return mode&0o004 != 0
}

// hidePrivate makes the layer cover, unless it came with a fork. It whites out all that not
// everyone may read in lower: the workspace's root owns those files, and must see no more
// of them than a run does.
func hidePrivate(lower, cover string) error {
	if err := unix.Mkdir(cover, 0o755); err == unix.EEXIST {
		return nil
	} else if err != nil {
		return pathError("mkdir", cover, err)
	}
	var found []string
	if err := findPrivate(unix.AT_FDCWD, lower, "", &found); err != nil {
		return err
	}
	for _, path := range found {
		if err := mirror(lower, cover, filepath.Dir(path)); err != nil {
			return err
		}
		if err := unix.Mknod(cover+path, unix.S_IFCHR, 0); err != nil {
			return pathError("white out", path, err)
		}
	}
	return nil
}

func findPrivate(parent int, name, path string, found *[]string) error {
	dir, err := openDir(parent, name)
	if errors.Is(err, unix.ENOENT) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return err
	}
	fd := int(dir.Fd())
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
	if err := mirror(lower, cover, filepath.Dir(dir)); err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Lstat(lower+dir, &stat); err != nil {
		return pathError("stat", dir, err)
	}
	return makeDir(cover+dir, stat.Mode, stat.Uid, stat.Gid)
}
