package rootfs

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Every box copies, and later unmounts, each mount of the root. Toolchains need a
// dozen small paths below /etc, so those are copied into the root once instead.
const (
	maxCopiedBytes   = 1 << 20
	maxCopiedEntries = 4096
)

type copied struct {
	path string
	mode fs.FileMode
}

// listToCopy returns the tree at root, or nothing if it has to be mounted: because it
// is large, or because a copy would show what not everyone may read.
func listToCopy(root string) []copied {
	if !within(root, "/etc") {
		return nil
	}
	var list []copied
	var bytes int64
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		mode := info.Mode()
		if mode.IsRegular() {
			bytes += info.Size()
		}
		public := mode&0o004 != 0 && (!mode.IsDir() || mode&0o001 != 0)
		ordinary := mode.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0
		if !public || !ordinary || bytes > maxCopiedBytes || len(list) == maxCopiedEntries {
			return fs.ErrInvalid
		}
		list = append(list, copied{path, mode})
		return nil
	})
	if err != nil {
		return nil
	}
	return list
}

func (c copied) stage() error {
	to := staging + c.path
	if c.mode.IsDir() {
		return os.MkdirAll(to, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	_ = os.Remove(to) // a listed path replaces the stand-in of the same name
	if c.mode.Type() == fs.ModeSymlink {
		target, err := os.Readlink(c.path)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	content, err := os.ReadFile(c.path)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, c.mode.Perm())
}
