package image

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
)

// use is what the holders of one image share.
type use struct {
	// held counts the handles that are out, and taken all there have been. Store.mu guards both.
	held, taken int

	mu     sync.Mutex
	root   *rootfs.Root
	closed bool
}

func (u *use) close() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	root := u.root
	u.root, u.closed = nil, true
	if root == nil {
		return nil
	}
	return root.Close()
}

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

// Dir is the unpacked image. Its links may point anywhere, so read it through an os.Root.
func (h *Handle) Dir() string { return h.store.tree(h.digest) }

// Root returns the image as boxes see it. It is built on first use, is the same for
// every handle, and is closed by the store.
func (h *Handle) Root() (*rootfs.Root, error) {
	u := h.use
	u.mu.Lock()
	defer u.mu.Unlock()
	var err error
	switch {
	case u.closed:
		err = errors.New("the image " + string(h.digest) + " has been closed")
	case u.root == nil:
		u.root, err = rootfs.FromImage(h.Dir())
	}
	return u.root, err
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
