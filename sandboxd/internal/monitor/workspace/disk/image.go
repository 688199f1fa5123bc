package disk

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	commit "github.com/sandboxd/sandboxd/sandboxd/internal/copier"
)

const (
	// StoredIDs is how many owners a layer can have. Each is a UID and a GID.
	StoredIDs = 1 << 16
	// hostReserve is what the layer of an image leaves free on the host.
	hostReserve = 256 << 20
)

// Image is a sealed tree, in which root owns all and nothing can be written.
type Image struct {
	Name string
	Tree *os.File
	// Attributes is as in protocol.MakeDisk.
	Attributes *os.File
}

// OverlayName returns the directory below Uppers for the overlay at a mount point.
func OverlayName(point string) string {
	sum := sha256.Sum256([]byte(point))
	return hex.EncodeToString(sum[:8])
}

func imageFolder(name string) string { return "image-" + OverlayName(name) }

// Prepare makes an image's layer ahead of its first disk.
func (s *Store) Prepare(ctx context.Context, image Image) error {
	return s.withImage(ctx, image, func(string) error { return nil })
}

// Forget drops the store's own link to an image's layer.
func (s *Store) Forget(image string) error {
	defer s.preparing.lock(image)()
	return s.root.RemoveAll(imageFolder(image))
}

// withImage calls use with the image's layer, which is named for its attributes.
func (s *Store) withImage(ctx context.Context, image Image, use func(layer string) error) error {
	defer s.preparing.lock(image.Name)()
	hash := sha256.New()
	if _, err := io.Copy(hash, image.attributes()); err != nil {
		return err
	}
	dir := imageFolder(image.Name)
	path := dir + "/" + hex.EncodeToString(hash.Sum(nil))
	found, err := s.exists(path)
	if err == nil && !found {
		if err = errors.Join(s.root.RemoveAll(dir), s.root.Mkdir(dir, 0o700)); err == nil {
			err = s.copyImage(ctx, image, path)
		}
	}
	if err != nil {
		return fmt.Errorf("prepare the image for workspaces: %w", err)
	}
	return use(path)
}

func (i Image) attributes() io.Reader {
	if i.Attributes == nil {
		return strings.NewReader("")
	}
	return io.NewSectionReader(i.Attributes, 0, math.MaxUint32)
}

func (s *Store) copyImage(ctx context.Context, image Image, path string) error {
	caps, err := measure(image.Tree)
	if err != nil {
		return err
	}
	var host unix.Statfs_t
	if err := unix.Fstatfs(int(image.Tree.Fd()), &host); err != nil {
		return os.NewSyscallError("statfs", err)
	} else if int64(host.Bavail)*host.Bsize < caps.Bytes+hostReserve {
		return ErrHostFull
	}
	// The file is sparse, so spare room costs nothing.
	caps = Caps{2*caps.Bytes + 16<<20, 2*caps.Inodes + 4096}
	l, err := s.newLayer(ctx, path, caps, func(l *layer) error {
		top := Uppers + "/" + OverlayName("/")
		if err := unix.Mkdirat(l.fd(), Uppers, 0o700); err != nil {
			return pathError("mkdir", Uppers, err)
		}
		c := copier{ctx: ctx, owner: func(uint32) uint32 { return 0 }, left: caps.Inodes, moreMode: 0o200}
		if err := c.tree(int(image.Tree.Fd()), ".", l.fd(), top); err != nil {
			return err
		}
		root, err := os.OpenRoot(procPath(l.top) + "/" + top)
		if err != nil {
			return err
		}
		defer func() { _ = root.Close() }()
		if err := restore(root, image.attributes()); err != nil {
			return err
		}
		return moveHome(root)
	})
	if err == nil {
		l.close()
	}
	return err
}

func measure(tree *os.File) (caps Caps, err error) {
	root, err := os.OpenRoot(procPath(tree))
	if err != nil {
		return caps, err
	}
	defer func() { _ = root.Close() }()
	var walk func(dir string) error
	// Not fs.WalkDir, which refuses names that are not UTF-8.
	walk = func(dir string) error {
		f, err := root.Open(dir)
		if err != nil {
			return err
		}
		entries, err := f.Readdir(0)
		helper.CloseAll(f)
		for _, info := range entries {
			caps.Bytes, caps.Inodes = caps.Bytes+info.Size()+blockSize, caps.Inodes+1
			if info.IsDir() && err == nil {
				err = walk(dir + "/" + info.Name())
			}
		}
		return err
	}
	return caps, walk(".")
}

// restore gives the entries their owners and modes. The list is the server's, so it reaches nothing but root.
func restore(root *os.Root, list io.Reader) error {
	for records := bufio.NewReader(list); ; {
		record, err := records.ReadSlice(0)
		if err == io.EOF && len(record) == 0 {
			return nil
		}
		var uid, gid, mode uint16
		fields := strings.SplitN(strings.TrimSuffix(string(record), "\x00"), " ", 4)
		if _, bad := fmt.Sscanf(string(record), "%d %d %o", &uid, &gid, &mode); err != nil || bad != nil || len(fields) != 4 {
			return fmt.Errorf("the image's list of owners has the bad record %.80q", record)
		}
		if err := setAttributes(root, fields[3], int(uid), int(gid), uint32(mode)); err != nil {
			return err
		}
	}
}

func setAttributes(root *os.Root, name string, uid, gid int, mode uint32) error {
	if err := root.Lchown(name, uid, gid); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err != nil || info.Mode().Type() == fs.ModeSymlink {
		return err
	}
	bits := fs.FileMode(mode).Perm()
	for bit, flag := range map[uint32]fs.FileMode{unix.S_ISUID: fs.ModeSetuid, unix.S_ISGID: fs.ModeSetgid, unix.S_ISVTX: fs.ModeSticky} {
		if mode&bit != 0 {
			bits |= flag
		}
	}
	return root.Chmod(name, bits)
}

// moveHome puts back the home of the workspace that an image was made of.
func moveHome(root *os.Root) error {
	if info, err := root.Lstat(commit.CommitHome); err == nil && info.IsDir() {
		if err := errors.Join(root.Remove("box"), root.Rename(commit.CommitHome, "box")); err != nil {
			return err
		}
		return root.RemoveAll(commit.CommitDir)
	}
	return nil
}
