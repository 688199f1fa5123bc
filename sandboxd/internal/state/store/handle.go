package store

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// Handle is a pinned file, open for reading with an offset of its own.
type Handle struct {
	store *Store
	id    api.FileID
	inode uint64
	file  *os.File
	size  api.Size
	pins  Pins
}

// Get pins a file and opens it. The caller must close the handle.
func (s *Store) Get(id api.FileID) (*Handle, error) {
	var h *Handle
	err := s.locked("open", id, func(e *entry) error {
		loc, err := s.use(id, e)
		if err != nil {
			return err
		}
		f, err := s.root.Open(pathOf(loc.dir, id))
		if err != nil {
			return err
		}
		h = &Handle{store: s, id: id, inode: loc.stamp.Inode, file: f, size: loc.size}
		s.pin(&h.pins, e)
		return nil
	})
	return h, err
}

// File returns the open file, which the handle owns.
func (h *Handle) File() *os.File { return h.file }

// Size returns the length of the file.
func (h *Handle) Size() api.Size { return h.size }

// Verify fails with ErrDamaged if the file has been damaged since it was opened,
// so that what was read may be wrong. Call it before Unpin.
func (h *Handle) Verify() error {
	return h.store.locked("read", h.id, func(e *entry) error {
		loc, err := h.store.use(h.id, e)
		if err == nil && loc.stamp.Inode != h.inode {
			return ErrDamaged // The store has a repaired copy, but this is the old one.
		}
		return err
	})
}

// Unpin lets the file be deleted. The handle stays readable.
func (h *Handle) Unpin() { h.pins.Release() }

// Close closes the file and unpins it.
func (h *Handle) Close() error {
	defer h.pins.Release()
	return h.file.Close()
}

// Warm returns once the whole file is in the page cache. The kernel charges a
// page to whoever first reads it, so a run would otherwise pay for a cold input
// in memory and in wall time. Warm does not move the offset.
func (h *Handle) Warm() error {
	size := int64(h.size)
	if size == 0 {
		return nil
	}
	var from int64
	if h.cached() {
		// Pages count as cached while another caller's read is still in flight.
		from = size - 1
	}
	buf := make([]byte, min(size-from, 256<<10))
	for from < size {
		n, err := h.file.ReadAt(buf[:min(size-from, int64(len(buf)))], from)
		if err != nil {
			return fmt.Errorf("warm %s: %w", h.file.Name(), err)
		}
		from += int64(n)
	}
	return nil
}

// cached reports whether every page is known to be in the page cache.
func (h *Handle) cached() bool {
	fd, size := int(h.file.Fd()), int64(h.size)
	var stat unix.Cachestat_t
	if err := unix.Cachestat(uint(fd), &unix.CachestatRange{Len: uint64(size)}, &stat, 0); err != nil {
		return resident(fd, size) // cachestat came with Linux 6.5
	}
	// Some stacked file systems report nothing, which only costs a read.
	return int64(stat.Cache) >= pages(size)
}

// resident asks mincore, a window at a time to bound the memory that it takes.
func resident(fd int, size int64) bool {
	const window = 256 << 20
	flags := make([]byte, pages(min(size, window)))
	for off := int64(0); off < size; off += window {
		length := min(size-off, window)
		mem, err := unix.Mmap(fd, off, int(length), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return false
		}
		_, _, errno := unix.Syscall(unix.SYS_MINCORE,
			uintptr(unsafe.Pointer(&mem[0])), uintptr(length), uintptr(unsafe.Pointer(&flags[0])))
		if err := unix.Munmap(mem); err != nil || errno != 0 {
			return false
		}
		for _, flag := range flags[:pages(length)] {
			if flag&1 == 0 {
				return false
			}
		}
	}
	return true
}

func pages(size int64) int64 {
	page := int64(os.Getpagesize())
	return (size + page - 1) / page
}
