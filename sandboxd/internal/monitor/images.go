package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// maxStocks bounds the kinds of boxes that the server can have built ahead.
const maxStocks = 32

// images holds the roots of images, each from its first use until its removal.
type images struct {
	mu      sync.Mutex
	mounted map[string]*image

	stocking sync.Mutex
	stocked  map[isolate.Kind]bool
}

type image struct {
	root  *rootfs.Root
	users sync.WaitGroup
}

// WithRoot calls do with the root of a sealed image, or of the host if name is empty.
func (m *Monitor) WithRoot(name string, do func(*rootfs.Root) error) error {
	if name == "" {
		return do(m.host)
	}
	img, err := m.mount(name)
	if err != nil {
		return fmt.Errorf("mount image %.80q: %w", name, err)
	}
	defer img.users.Done()
	return do(img.root)
}

func (m *Monitor) mount(name string) (*image, error) {
	m.images.mu.Lock()
	defer m.images.mu.Unlock()
	if m.images.mounted[name] == nil {
		top, err := m.trees.Open(name, ".")
		if top == nil {
			return nil, cmp.Or(err, os.ErrNotExist)
		}
		defer helper.CloseAll(top)
		root, err := rootfs.FromOpenImage(top)
		if err != nil {
			return nil, err
		}
		m.images.mounted[name] = &image{root: root}
	}
	m.images.mounted[name].users.Add(1)
	return m.images.mounted[name], nil
}

func (m *Monitor) withKind(k protocol.Kind, do func(isolate.Kind) error) error {
	filter, ok := m.Policies[k.Policy]
	if !ok {
		return fmt.Errorf("there is no seccomp policy %.80q", k.Policy)
	} else if k.Loopback {
		filter = filter.WithLoopback()
	}
	return m.WithRoot(k.Image, func(root *rootfs.Root) error {
		return do(isolate.Kind{Root: root, Filter: filter, FixedAddresses: k.FixedAddresses, Loopback: k.Loopback, ShortDir: k.ShortDir})
	})
}

func (m *Monitor) stock(_ context.Context, q protocol.Stock) (wire.None, error) {
	return wire.None{}, m.withKind(q.Kind, func(kind isolate.Kind) error {
		m.images.stocking.Lock()
		defer m.images.stocking.Unlock()
		if !q.Keep {
			m.Pool.Drop(kind)
			delete(m.images.stocked, kind)
			return nil
		} else if len(m.images.stocked) >= maxStocks {
			return fmt.Errorf("%d kinds of boxes are built ahead already", maxStocks)
		}
		err := m.Pool.Keep(kind)
		if err == nil {
			m.images.stocked[kind] = true
		}
		return err
	})
}

func (m *Monitor) sealImage(_ context.Context, q protocol.SealImage) (wire.None, error) {
	return wire.None{}, m.trees.Seal(q.Image)
}

func (m *Monitor) openInImage(_ context.Context, q protocol.OpenInImage) (*os.File, error) {
	return m.trees.Open(q.Image, q.Name)
}

func (m *Monitor) removeImage(_ context.Context, q protocol.RemoveImage) (none wire.None, err error) {
	m.images.mu.Lock()
	img := m.images.mounted[q.Image]
	delete(m.images.mounted, q.Image)
	m.images.mu.Unlock()
	if img != nil {
		img.users.Wait()
		m.images.stocking.Lock()
		for kind := range m.images.stocked {
			if kind.Root == img.root {
				m.Pool.Drop(kind)
				delete(m.images.stocked, kind)
			}
		}
		m.images.stocking.Unlock()
		err = img.root.Close()
	}
	return none, errors.Join(err, m.trees.Remove(q.Image))
}

func (i *images) close() (err error) {
	for _, img := range i.mounted {
		err = errors.Join(err, img.root.Close())
	}
	return err
}
