// Package egress lets a box reach the destinations on an operator's allowlist.
//
//	network, err := set.Lookup(request.Network)
//	proxy, err := network.Serve(box.Bind) // before the program starts, with network.Env()
//	defer proxy.Close()
//	...
//	proxy.Drain(ctx)
//	result.Network = proxy.Report()
//
// The box has nothing but its own loopback. The daemon listens there, and dials
// from the host's namespace, so nothing in the box takes part in enforcing the list.
package egress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Set holds the networks that a box can name. It never changes. A nil Set has
// the built-in ones alone.
type Set struct {
	lists map[string]*Network
}

// NewSet adds the operator's allowlists to the built-in networks.
func NewSet(lists map[string]config.Network) *Set {
	s := &Set{lists: make(map[string]*Network, len(lists))}
	for name, list := range lists {
		s.lists[name] = &Network{loopback: true, list: &list}
	}
	return s
}

// Lookup returns the named network, or an *api.Error. An empty name means none.
func (s *Set) Lookup(name api.Network) (*Network, error) {
	switch cmp.Or(name, api.NetworkNone) {
	case api.NetworkNone:
		return &Network{}, nil
	case api.NetworkLoopback:
		return &Network{loopback: true}, nil
	}
	if s != nil && s.lists[string(name)] != nil {
		return s.lists[string(name)], nil
	}
	// Only problems name this one, so an allowlist may have the same name.
	if name == api.NetworkUnix {
		return &Network{loopback: true, unixOnly: true}, nil
	}
	return nil, refuse.Invalid("network", "there is no network %.80q; choose from %s", name, strings.Join(s.Names(), ", "))
}

// Names lists the built-in networks, then the operator's in alphabetical order.
func (s *Set) Names() []string {
	names := []string{string(api.NetworkNone), string(api.NetworkLoopback)}
	if s == nil {
		return names
	}
	return append(names, slices.Sorted(maps.Keys(s.lists))...)
}

// Network is what one box may reach. It never changes.
type Network struct {
	loopback, unixOnly bool
	// list is nil for the built-in networks.
	list *config.Network
}

// Loopback reports whether the box needs a namespace of its own with lo up.
func (n *Network) Loopback() bool { return n.loopback }

// UnixOnly reports whether the box gets no IP sockets. It still needs a namespace that
// no other box ever has, because abstract Unix sockets live there.
func (n *Network) UnixOnly() bool { return n.unixOnly }

// Env returns the variables, as "KEY=value", that lead programs to the proxy.
// It is empty if there is no proxy.
func (n *Network) Env() []string {
	if n.list == nil {
		return nil
	}
	const own = "localhost,127.0.0.1,::1"
	url := fmt.Sprintf("http://127.0.0.1:%d", config.ProxyPort)
	return []string{
		"http_proxy=" + url, "https_proxy=" + url, "no_proxy=" + own,
		"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "NO_PROXY=" + own,
	}
}
