package image

import (
	"io/fs"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// use counts the handles of one image that are out, and all there have been. Store.mu guards it.
type use struct{ held, taken int }

// Handle keeps an image from being removed.
type Handle struct {
	store    *Store
	use      *use
	digest   api.ImageDigest
	released atomic.Bool
}

// Acquire pins the image with this tag, digest or start of a digest. It makes no
// system call. The caller must release the handle.
func (s *Store) Acquire(ref string) (*Handle, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	img, err := s.resolve(ref)
	if err != nil {
		return nil, err
	}
	u := s.useOf(img.Digest)
	u.held++
	u.taken++
	return &Handle{store: s, use: u, digest: img.Digest}, nil
}

// useOf needs mu.
func (s *Store) useOf(digest api.ImageDigest) *use {
	if s.uses[digest] == nil {
		s.uses[digest] = new(use)
	}
	return s.uses[digest]
}

// Digest names the image.
func (h *Handle) Digest() api.ImageDigest { return h.digest }

// Open opens an entry, and follows no link. A link itself is opened with O_PATH.
func (h *Handle) Open(name string) (*os.File, error) {
	file, err := h.store.trees.Open(digits(h.digest), name)
	if file == nil && err == nil {
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return file, err
}

// Readlink returns the target of a link that Open has opened.
func Readlink(link *os.File) (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(link.Fd()), "", target)
	return string(target[:max(n, 0)]), os.NewSyscallError("readlinkat", err)
}

// Release unpins the image. Further calls do nothing.
func (h *Handle) Release() {
	if h.released.Swap(true) {
		return
	}
	h.store.mu.Lock()
	defer h.store.mu.Unlock()
	h.use.held--
}
