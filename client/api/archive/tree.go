package archive

import (
	"archive/tar"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// tree writes below one directory. It descends a component at a time, because
// os.Root follows the links that stay within it.
type tree struct {
	// open holds the root and then the directories named by at.
	open []*os.Root
	at   []string
	// made holds the directories that the archive created, and files its regular files.
	made  map[string]stamp
	files map[string]bool
	// implied counts the directories that were created without an entry.
	implied int
	// namesBytes is the size of the keys of made and files.
	namesBytes int
}

// dirModeBits has the sticky bit, without which a shared directory would be less safe.
const dirModeBits = fs.ModePerm | fs.ModeSticky

// stamp is set on a directory last, when nothing more is written in it.
type stamp struct {
	mode    fs.FileMode
	modTime time.Time
}

func openTree(dir string) (*tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, failed("write in", dir, err)
	}
	return &tree{open: []*os.Root{root}, made: map[string]stamp{}, files: map[string]bool{}}, nil
}

// path is for messages.
func (t *tree) path(parts []string) string {
	return filepath.Join(t.open[0].Name(), path.Join(parts...))
}

// enter opens a directory, and creates what is missing of it.
func (t *tree) enter(parts []string) (*os.Root, error) {
	shared := 0
	for shared < min(len(parts), len(t.at)) && parts[shared] == t.at[shared] {
		shared++
	}
	t.leave(shared)
	for i := shared; i < len(parts); i++ {
		parent, name := t.open[i], parts[i]
		info, err := parent.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			if err = parent.Mkdir(name, 0o700); err == nil {
				made := path.Join(parts[:i+1]...)
				t.made[made] = stamp{mode: 0o755}
				t.namesBytes += len(made)
				t.implied++
			}
		} else if err == nil && !info.IsDir() {
			return nil, invalidf("%.300q is a file or link, where the archive has a directory", t.path(parts[:i+1]))
		}
		if err != nil {
			return nil, failed("create", t.path(parts[:i+1]), err)
		}
		dir, err := parent.OpenRoot(name)
		if err != nil {
			return nil, failed("write in", t.path(parts[:i+1]), err)
		}
		t.open, t.at = append(t.open, dir), append(t.at, name)
	}
	return t.open[len(parts)], nil
}

func (t *tree) leave(depth int) {
	for _, dir := range t.open[depth+1:] {
		_ = dir.Close()
	}
	t.open, t.at = t.open[:depth+1], t.at[:depth]
}

func (t *tree) addDir(parts []string, header *tar.Header) error {
	before := t.implied
	if _, err := t.enter(parts); err != nil {
		return err
	}
	t.implied = max(before, t.implied-1)
	name := path.Join(parts...)
	if _, ours := t.made[name]; ours {
		t.made[name] = stamp{header.FileInfo().Mode() & dirModeBits, header.ModTime}
	}
	return nil
}

func (t *tree) addFile(parts []string, header *tar.Header, content io.Reader) error {
	return t.replace(parts, true, func(dir *os.Root, draft string) error {
		f, err := dir.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(f, content)
		return cmp.Or(err, f.Chmod(fs.FileMode(header.Mode).Perm()), f.Close(), dir.Chtimes(draft, time.Time{}, header.ModTime))
	})
}

func (t *tree) addSymlink(parts []string, target string) error {
	if target == "" || len(target) >= maxNameBytes {
		return invalidf("the link %.300q has a target of %d bytes", t.path(parts), len(target))
	}
	return t.replace(parts, false, func(dir *os.Root, draft string) error { return dir.Symlink(target, draft) })
}

func (t *tree) addHardLink(parts, target []string) error {
	if !t.files[path.Join(target...)] {
		return invalidf("%.300q is a hard link to what is no earlier file of the archive", t.path(parts))
	}
	return t.replace(parts, true, func(_ *os.Root, draft string) error {
		return t.open[0].Link(path.Join(target...), path.Join(path.Join(t.at...), draft))
	})
}

// replace has create make a draft beside the entry's place, and then moves it there.
func (t *tree) replace(parts []string, regular bool, create func(dir *os.Root, draft string) error) error {
	dir, err := t.enter(parts[:len(parts)-1])
	if err != nil {
		return err
	}
	name, draft := parts[len(parts)-1], ".copy-"+rand.Text()
	if info, err := dir.Lstat(name); err == nil && (info.IsDir() || isSpecial(info.Mode())) {
		return invalidf("%.300q is a directory or special file, where the archive has a file or link", t.path(parts))
	}
	// A rename between two links to one file leaves both.
	defer func() { _ = dir.Remove(draft) }()
	if err = create(dir, draft); err == nil {
		err = dir.Rename(draft, name)
	}
	whole := path.Join(parts...)
	t.files[whole] = regular
	t.namesBytes += len(whole)
	return failed("write", t.path(parts), err)
}

// close stamps the new directories, each before its parent may lock us out.
func (t *tree) close() (err error) {
	t.leave(0)
	root := t.open[0]
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(t.made))) {
		s := t.made[name]
		stamping := cmp.Or(root.Chtimes(name, time.Time{}, s.modTime), chmodDir(root, name, s.mode))
		err = cmp.Or(err, failed("write", t.path([]string{name}), stamping))
	}
	return cmp.Or(err, root.Close())
}

// chmodDir stands in for Root.Chmod, which needs /proc/self. A copy in a workspace has none.
func chmodDir(root *os.Root, name string, mode fs.FileMode) error {
	dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Chmod(mode), dir.Close())
}
