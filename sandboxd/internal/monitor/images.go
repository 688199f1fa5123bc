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

// maxStocks bounds the kinds of boxes that the server can have built ahead, beyond one for each policy.
const maxStocks = 32

// images holds the roots of images, each from its first use until its removal.
type images struct {
	mu      sync.Mutex
	mounted map[string]*image

	stocking sync.Mutex
	stocked  map[isolate.Kind]*Setup
}

type image struct {
	root  *rootfs.Root
	users sync.WaitGroup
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

func (m *Monitor) withKind(k protocol.Kind, do func(*Setup, isolate.Kind) error) error {
	return m.WithRoot(k.Setup, k.Image, func(s *Setup, root *rootfs.Root) error {
		filter, err := s.Filter(k.Policy)
		if err != nil {
			return err
		} else if k.Loopback {
			filter = filter.WithLoopback()
		}
		return do(s, isolate.Kind{Root: root, Filter: filter, FixedAddresses: k.FixedAddresses, Loopback: k.Loopback, ShortDir: k.ShortDir})
	})
}

func (m *Monitor) stock(_ context.Context, q protocol.Stock) (wire.None, error) {
	return wire.None{}, m.withKind(q.Kind, func(s *Setup, kind isolate.Kind) error {
		if !q.Keep {
			m.dropStocks(func(kept isolate.Kind, _ *Setup) bool { return kept == kind })
			return nil
		}
		m.images.stocking.Lock()
		defer m.images.stocking.Unlock()
		if len(m.images.stocked) >= maxStocks+len(s.filters) {
			return fmt.Errorf("%d kinds of boxes are built ahead already", len(m.images.stocked))
		}
		err := m.Pool.Keep(kind)
		if err == nil {
			m.images.stocked[kind] = s
		}
		return err
	})
}

func (m *Monitor) dropStocks(matches func(isolate.Kind, *Setup) bool) {
	m.images.stocking.Lock()
	defer m.images.stocking.Unlock()
	for kind, s := range m.images.stocked {
		if matches(kind, s) {
			m.Pool.Drop(kind)
			delete(m.images.stocked, kind)
		}
	}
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
		m.dropStocks(func(kind isolate.Kind, _ *Setup) bool { return kind.Root == img.root })
		err = img.root.Close()
	}
	if m.workspaces != nil {
		err = errors.Join(err, m.workspaces.ForgetImage(q.Image))
	}
	return none, errors.Join(err, m.trees.Remove(q.Image))
}

func (i *images) close() (err error) {
	for _, img := range i.mounted {
		err = errors.Join(err, img.root.Close())
	}
	return err
}
