package boxes

import (
	"os"
	"runtime"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// Setup stands for the host's root, the filters and the tools that the monitor has made
// of one reading of the configuration. Nil stands for the first.
//
// Any run, build or cached language may still need a setup after a reload, so it is released
// when nothing refers to it any more. Whoever uses its Handle must keep it reachable.
type Setup struct {
	monitor *Monitor
	handle  protocol.Handle
}

// AdoptSetup takes over a handle.
func (m *Monitor) AdoptSetup(handle protocol.Handle) *Setup {
	s := &Setup{m, handle}
	runtime.AddCleanup(s, m.Release, handle)
	return s
}

// Handle names the setup in a request.
func (s *Setup) Handle() protocol.Handle {
	if s == nil {
		return protocol.FirstSetup
	}
	return s.handle
}

// OpenTool opens a compiler or runtime by its number.
func (s *Setup) OpenTool(number int) (*os.File, error) {
	defer runtime.KeepAlive(s)
	return Ask(s.monitor, protocol.OpenTool{Setup: s.handle, Number: number})
}
