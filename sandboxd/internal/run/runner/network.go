package runner

import (
	"fmt"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
)

// serveNetwork starts the box's proxy. It is nil unless the job names an allowlist.
func (j *Job) serveNetwork(box *isolate.Box) (*egress.Proxy, error) {
	if !j.network.Loopback() {
		return nil, nil
	}
	namespace, err := box.Network()
	if err != nil {
		return nil, err
	}
	defer func() { _ = namespace.Close() }()
	proxy, err := j.network.Serve(namespace)
	if err != nil {
		return nil, fmt.Errorf("serve network %q: %w", j.request.Network, err)
	}
	return proxy, nil
}
