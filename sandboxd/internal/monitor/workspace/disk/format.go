package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

const (
	blockSize, inodeSize = 4096, 256
	blockInodes          = blockSize / inodeSize
	// perGroup is the most blocks or inodes that one bitmap covers.
	perGroup = 8 * blockSize
	// ownInodes are ext4's, and those of a layer's own entries.
	ownInodes = 32
	// features are spelt out, so that a layer does not depend on the host's mke2fs.conf.
	features = "none,has_journal,extent,64bit,huge_file,large_file,flex_bg,uninit_bg,sparse_super,sparse_super2," +
		"dir_index,dir_nlink,filetype,extra_isize,ext_attr"
	// ballast is a file that takes, without writing it, all the room beyond a layer's cap.
	ballast   = "ballast"
	maxBlanks = 8
)

// blanks are empty file systems in memory, by their caps. Copying one is quicker than making it.
type blanks struct {
	mkfs   Mkfs
	mu     sync.Mutex
	byCaps map[Caps]*os.File
}

// geometry returns the size of a file system with a little more room than caps, and how to make it.
func geometry(caps Caps) (size int64, options []string) {
	const mib = 1 << 20
	journal, inodes := min(max(caps.Bytes/64/mib, 4), 64), int64(caps.Inodes+ownInodes)
	// A journal may take half of the free room. ext4 keeps 2% back, up to 16 MiB or on some kernels 1/256.
	size = max(caps.Bytes, 8*mib) + journal*mib + inodes*inodeSize
	size += min(size/40, 16*mib) + size/200 + 2*mib
	// The groups are all alike, since mkfs would drop a short last one, and round the inodes up.
	groups := max(size/blockSize, inodes)/perGroup + 1
	groupBlocks := (size/blockSize/groups/8 + 1) * 8
	inodes = max(inodes/groups/blockInodes, 1) * blockInodes * groups
	size = groups * groupBlocks * blockSize
	return size, []string{
		"-q", "-F", "-T", "default", "-O", features, "-b", strconv.Itoa(blockSize), "-I", strconv.Itoa(inodeSize), "-m", "0",
		"-g", fmt.Sprint(groupBlocks), "-N", fmt.Sprint(inodes), "-J", fmt.Sprint("size=", journal),
		// An overlay would take copies of one blank for the same file system.
		"-U", "clear",
		"-E", "lazy_itable_init=1,lazy_journal_init=1,nodiscard,num_backup_sb=0",
	}
}

// write makes to an empty file system.
func (b *blanks) write(ctx context.Context, to *os.File, caps Caps) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	size, options := geometry(caps)
	if b.byCaps[caps] == nil {
		fd, err := unix.MemfdCreate("blank", unix.MFD_CLOEXEC)
		if err != nil {
			return os.NewSyscallError("memfd_create", err)
		}
		blank := os.NewFile(uintptr(fd), "blank")
		if err = blank.Truncate(size); err == nil {
			err = b.mkfs(ctx, blank, options)
		}
		if err != nil {
			return errors.Join(err, blank.Close())
		}
		if b.byCaps == nil || len(b.byCaps) == maxBlanks {
			b.close()
		}
		b.byCaps[caps] = blank
	}
	return copyData(ctx, int(b.byCaps[caps].Fd()), int(to.Fd()), size)
}

func (b *blanks) close() {
	for _, blank := range b.byCaps {
		helper.CloseAll(blank)
	}
	b.byCaps = map[Caps]*os.File{}
}

// newLayer makes a layer, has fill write to it, and only then gives it its name. The caller closes it.
func (s *Store) newLayer(ctx context.Context, name string, caps Caps, fill func(*layer) error) (_ *layer, err error) {
	draft := name + draftSuffix
	_ = s.root.Remove(draft) // A crash may have left it.
	file, err := s.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.root.Remove(draft) }()
	if err := errors.Join(s.blanks.write(ctx, file, caps), file.Sync(), file.Close()); errors.Is(err, unix.ENOSPC) {
		return nil, ErrHostFull
	} else if err != nil {
		return nil, fmt.Errorf("make a file system: %w", err)
	}
	l, err := s.openLayer(draft, false)
	if err != nil {
		return nil, err
	}
	if err = l.limit(caps.Bytes); err == nil && fill != nil {
		if err = fill(l); err == nil {
			err = l.sync()
		}
	}
	if err == nil {
		if err = errors.Join(s.root.Rename(draft, name), s.sync(path.Dir(name))); err != nil {
			err = errors.Join(err, s.root.RemoveAll(name))
		}
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// limit leaves a new layer exactly this much room.
func (l *layer) limit(bytes int64) error {
	fd, err := unix.Openat(l.fd(), ballast, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return pathError("create", ballast, err)
	}
	defer func() { _ = unix.Close(fd) }()
	var now unix.Statfs_t
	if err := unix.Fstatfs(fd, &now); err != nil {
		return os.NewSyscallError("statfs", err)
	}
	if spare := int64(now.Bavail)*blockSize - bytes; spare > 0 {
		return os.NewSyscallError("fallocate", unix.Fallocate(fd, 0, 0, spare))
	}
	return nil
}
