package runner

import (
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Policies has the hash of each seccomp policy's filter, by name. The filters are the monitor's.
type Policies map[string]api.Digest

// Names lists the policies in alphabetical order.
func (p Policies) Names() []string { return sortedKeys(p) }

// Check refuses a field that names no policy. It may be empty.
func (p Policies) Check(field, name string) *api.Error {
	if _, known := p[name]; known || name == "" {
		return nil
	}
	return refuse.Invalid(field, "there is no policy %.80q; choose from %s", name, strings.Join(p.Names(), ", "))
}
