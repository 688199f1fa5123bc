package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/seccomp/filter"
)

// Setup is the host's root, the filters and the tools of one reading of the configuration.
// It never changes, and shares no filter with another, so neither does it share a box.
type Setup struct {
	monitor *Monitor
	filters map[string]*filter.Filter
	tools   []string

	// mu is read-locked while the setup is in use. host is nil once it has been released.
	mu   sync.RWMutex
	host *rootfs.Root
}

func (m *Monitor) addSetup(plan protocol.Plan) (_ protocol.Handle, err error) {
	s := &Setup{monitor: m, filters: map[string]*filter.Filter{}, tools: plan.Tools}
	for _, p := range plan.Policies {
		s.filters[p.Name] = filter.New(p.Plain.Program, p.Plain.UsesNetwork, filter.New(p.Loopback.Program, p.Loopback.UsesNetwork, nil))
	}
	if s.host, err = rootfs.New(rootfs.Config{Paths: plan.Paths, Hide: plan.Hide}); err != nil {
		return 0, err
	}
	return m.Handles.Add(s)
}

// Release implements Held.
func (s *Setup) Release() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.monitor.dropStocks(func(_ isolate.Kind, of *Setup) bool { return of == s })
	host := s.host
	s.host = nil
	return host.Close()
}

// Filter returns the named policy.
func (s *Setup) Filter(policy string) (*filter.Filter, error) {
	if f := s.filters[policy]; f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("there is no seccomp policy %.80q", policy)
}

// WithRoot calls do with a setup, and the root of a sealed image, or of the host if image is empty.
func (m *Monitor) WithRoot(setup protocol.Handle, image string, do func(*Setup, *rootfs.Root) error) error {
	s, err := Find[*Setup](&m.Handles, cmp.Or(setup, protocol.FirstSetup))
	if err != nil {
		return err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.host == nil {
		return errors.New("the setup has been released")
	} else if image == "" {
		return do(s, s.host)
	}
	img, err := m.mount(image)
	if err != nil {
		return fmt.Errorf("mount image %.80q: %w", image, err)
	}
	defer img.users.Done()
	return do(s, img.root)
}

func (m *Monitor) openTool(_ context.Context, q protocol.OpenTool) (*os.File, error) {
	s, err := Find[*Setup](&m.Handles, q.Setup)
	if err != nil || q.Number < 0 || q.Number >= len(s.tools) {
		return nil, errors.Join(fmt.Errorf("there is no tool %d", q.Number), err)
	}
	return os.Open(s.tools[q.Number])
}
