package numbered

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The trees in ROOT/ID. That of a temporary directory other than /tmp begins with tmpTree.
const (
	boxTree = "box"
	tmpTree = "tmp"
)

// trees lists the directories that change hands.
func (s *Set) trees(b *box) ([]string, error) {
	dir, err := s.root.Open(b.name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	return slices.DeleteFunc(names, func(name string) bool {
		return name != boxTree && name != tmpTree && !strings.HasPrefix(name, tmpTree+"-")
	}), err
}

func (s *Set) walkTrees(b *box, v visitor) error {
	trees, err := s.trees(b)
	if err != nil {
		return err
	}
	dir, err := s.root.Open(b.name)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	for _, tree := range trees {
		if fault := walk(int(dir.Fd()), tree, v); fault != nil {
			err = errors.Join(err, fmt.Errorf("walk %s: %w", filepath.Join(s.path(b), tree), fault))
		}
	}
	return err
}

// lend gives the owner's files to the box's UID. Whatever it returns, handBack follows.
func (s *Set) lend(b *box) error {
	if err := s.root.WriteFile(path.Join(b.name, lentFile), nil, 0o600); err != nil {
		return err
	}
	return s.walkTrees(b, lender{record: b.record, links: map[inode]uint64{}})
}

func (s *Set) handBack(b *box, keepSpecial bool) error {
	if err := s.walkTrees(b, returner{record: b.record, keepSpecial: keepSpecial}); err != nil {
		return err
	}
	return s.root.Remove(path.Join(b.name, lentFile))
}

// enters keeps a walk out of a third user's directory that the owner has moved in.
func (r record) enters(n *node) bool { return n.Uid == r.Owner || n.Uid == r.BoxUID }

type lender struct {
	record
	// links counts the names seen of files that have several.
	links map[inode]uint64
}

func (l lender) visit(n *node) error {
	if n.Uid != l.Owner {
		return nil
	}
	// A file that also has a name outside the box is not the program's to change.
	if !n.is(unix.S_IFDIR) && n.Nlink > 1 {
		if l.links[n.inode()]++; l.links[n.inode()] < widen(n.Nlink) {
			return nil
		}
		delete(l.links, n.inode())
	}
	return give(n, l.BoxUID, l.BoxUID)
}

// widen hides that a link count's type depends on the architecture.
func widen[T uint32 | uint64](count T) uint64 { return uint64(count) }

type returner struct {
	record
	keepSpecial bool
}

func (r returner) visit(n *node) error {
	if !r.keepSpecial && !n.is(unix.S_IFDIR) && !n.is(unix.S_IFREG) {
		return unlink(n)
	}
	if n.Uid != r.BoxUID {
		return nil
	}
	return give(n, r.Owner, r.Group)
}

type remover struct {
	record
	// everything is for root, who may empty anybody's directory.
	everything bool
}

func (r remover) enters(n *node) bool { return r.everything || r.record.enters(n) }

func (r remover) visit(n *node) error {
	err := unlink(n)
	if err == unix.ENOTEMPTY {
		return fmt.Errorf("%w: it holds a mount or another user's files, or is being written to", err)
	}
	return err
}

func unlink(n *node) error {
	flags := 0
	if n.is(unix.S_IFDIR) {
		flags = unix.AT_REMOVEDIR
	}
	if err := unix.Unlinkat(n.parent, n.name, flags); err != unix.ENOENT {
		return err
	}
	return nil
}

// give changes a node's owner. The kernel then drops the bits that would raise an
// executable's privileges, even if they were set just now; chmod is for the others.
func give(n *node, uid, gid uint32) error {
	if n.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 {
		// fchmod takes no O_PATH descriptor.
		if err := unix.Chmod("/proc/self/fd/"+strconv.Itoa(n.fd), n.Mode&0o1777); err != nil {
			return err
		}
	}
	return unix.Fchownat(n.fd, "", int(uid), int(gid), unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW)
}
