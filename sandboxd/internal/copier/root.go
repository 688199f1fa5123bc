package copier

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// An import empties /box, which is a workspace's home. So a commit keeps the home in a
// directory that runs cannot enter.
const (
	// CommitDir is that directory, relative to the top of an image.
	CommitDir = ".workspace"
	// CommitHome holds what api.WorkspaceDir held.
	CommitHome = CommitDir + api.WorkspaceDir
	// commitHash makes the digest depend on owners and modes, which it otherwise leaves out.
	commitHash = CommitDir + "/attributes.sha256"
)

// ofKernel reports whether a directory at the top is one that the kernel fills.
func ofKernel(name string) bool { return name == "dev" || name == "proc" || name == "sys" }

// packRoot writes all below root as a tar whose top is archive.Contents. After a failure
// the archive lacks its end.
func packRoot(out io.Writer, root string) error {
	w := newWalker(out, io.Discard)
	return w.pack(root, func(top *directory) error {
		if err := w.write(header(tar.TypeDir, "./", &top.stat)); err != nil {
			return err
		}
		return top.each(func(name string) error {
			return w.add(top, name, "./"+name, ofKernel(name))
		})
	})
}

// packImage is packRoot for an archive that is to be imported as an image.
func packImage(out io.Writer, root string) error {
	hash := sha256.New()
	w := newWalker(out, hash)
	return w.pack(root, func(top *directory) error {
		if err := w.write(&tar.Header{Typeflag: tar.TypeDir, Name: CommitDir + "/", Mode: 0o700}); err != nil {
			return err
		}
		err := top.each(func(name string) error {
			switch {
			case name == CommitDir:
				return nil
			case "/"+name == api.WorkspaceDir:
				return w.add(top, name, CommitHome, false)
			}
			return w.add(top, name, name, ofKernel(name) || name == "tmp" || name == "run" && top.hasTmpfsAt(name))
		})
		if err != nil {
			return err
		}
		sum := fmt.Appendf(nil, "%x\n", hash.Sum(nil))
		if err := w.write(&tar.Header{Typeflag: tar.TypeReg, Name: commitHash, Mode: 0o600, Size: int64(len(sum))}); err != nil {
			return err
		}
		_, err = w.out.Write(sum)
		return err
	})
}

// hasTmpfsAt reports whether a tmpfs is mounted on an entry of d.
func (d *directory) hasTmpfsAt(name string) bool {
	f, stat, err := open(d.fd(), name, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return false // The walk meets the same fault.
	}
	defer func() { _ = f.Close() }()
	return stat.Dev != d.stat.Dev && fileSystemOf(f) == unix.TMPFS_MAGIC
}
