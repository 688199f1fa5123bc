package config

import (
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// ProxyPort is where a box finds the HTTP proxy, on its own loopback.
const ProxyPort = 3128

const (
	maxDestinations = 1024
	maxForwards     = 16
	maxOpen         = 1024
	maxHostBytes    = 253
	maxLabelBytes   = 63
)

// Network is an allowlist. Its caps apply to each box, over the box's life.
type Network struct {
	// Allow lists what the HTTP proxy connects to.
	Allow []Destination
	// Forward maps a port on the box's loopback to where it leads.
	Forward map[uint16]Destination
	// Internal lists the addresses that are not public, and that a listed name may yet resolve to.
	Internal                []netip.Prefix
	MaxOpen, MaxConnections int
	// MaxBytes covers both directions together.
	MaxBytes    api.Size
	IdleTimeout time.Duration
	// Users and Groups may name it, besides root. If both are nil, every caller may.
	Users, Groups []string
}

// Destination is a host and a port, in a form that compares with ==.
type Destination struct {
	// Host is an address, or a name in lower case without a final dot.
	Host string
	Port uint16
}

func (d Destination) String() string { return net.JoinHostPort(d.Host, strconv.Itoa(int(d.Port))) }

// ParseDestination reads "host:port". Its errors do not repeat the text.
func ParseDestination(s string) (Destination, error) {
	host, number, err := net.SplitHostPort(s)
	if err != nil {
		return Destination{}, errors.New("want host:port, or [address]:port for IPv6")
	}
	port, ok := parsePort(number)
	if !ok {
		return Destination{}, errors.New("a port is a number from 1 to 65535")
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		if addr.Is4In6() || addr.Zone() != "" {
			return Destination{}, errors.New("an address may not be IPv4-mapped or have a zone")
		}
		return Destination{addr.String(), port}, nil
	}
	if host = strings.TrimSuffix(host, "."); !validHostName(host) {
		return Destination{}, errors.New("the host is neither an address nor a name in ASCII without wildcards")
	}
	return Destination{strings.ToLower(host), port}, nil
}

func parsePort(s string) (uint16, bool) {
	port, err := strconv.ParseUint(s, 10, 16)
	return uint16(port), err == nil && s[0] != '0'
}

func validHostName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	last := ""
	for last = range strings.SplitSeq(name, ".") {
		if last == "" || len(last) > maxLabelBytes || strings.Trim(last, letters+"0123456789-_") != "" {
			return false
		}
	}
	// The C library takes "127.1" and "0x7f000001" for addresses.
	number := strings.Trim(last, "0123456789") == "" || strings.HasPrefix(strings.ToLower(last), "0x")
	return len(name) <= maxHostBytes && !number
}

type networkTable struct {
	Allow          []string          `toml:"allow"`
	Forward        map[string]string `toml:"forward"`
	Internal       []string          `toml:"internal"`
	MaxOpen        *int              `toml:"max_open"`
	MaxConnections *int              `toml:"max_connections"`
	MaxBytes       text              `toml:"max_bytes"`
	IdleTimeout    text              `toml:"idle_timeout"`
	Users          []string          `toml:"users"`
	Groups         []string          `toml:"groups"`
}

func networks(r *Faults, tables map[string]networkTable) map[string]Network {
	all := make(map[string]Network, len(tables))
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		key := "networks." + name
		checkName(r, key, name, "network", string(api.NetworkNone), string(api.NetworkLoopback))
		all[name] = tables[name].network(r, key)
	}
	return all
}

func (t networkTable) network(r *Faults, key string) Network {
	n := Network{
		Users:          t.Users,
		Groups:         t.Groups,
		Forward:        forwards(r, key+".forward", t.Forward),
		Internal:       internalRanges(r, key+".internal", t.Internal),
		MaxOpen:        count(r, key+".max_open", t.MaxOpen, 32),
		MaxConnections: count(r, key+".max_connections", t.MaxConnections, 10_000),
		MaxBytes:       t.MaxBytes.size(r, key+".max_bytes", api.GiB),
		IdleTimeout:    t.IdleTimeout.duration(r, key+".idle_timeout", 10*time.Minute),
	}
	for _, entry := range t.Allow {
		n.Allow = append(n.Allow, destination(r, key+".allow", entry))
	}
	if len(t.Allow)+len(t.Forward) == 0 {
		r.Add(key, "needs at least one destination, in allow or forward")
	}
	if len(t.Allow) > maxDestinations {
		r.Add(key+".allow", "has %d destinations; the most is %d", len(t.Allow), maxDestinations)
	}
	if n.MaxOpen > maxOpen {
		r.Add(key+".max_open", "must be at most %d", maxOpen)
	}
	return n
}

func destination(r *Faults, key, entry string) Destination {
	d, err := ParseDestination(entry)
	if err != nil {
		r.Add(key, "%.80q: %v", entry, err)
	}
	return d
}

func forwards(r *Faults, key string, table map[string]string) map[uint16]Destination {
	if len(table) > maxForwards {
		r.Add(key, "has %d ports; the most is %d", len(table), maxForwards)
	}
	all := map[uint16]Destination{}
	for _, number := range slices.Sorted(maps.Keys(table)) {
		port, ok := parsePort(number)
		if !ok {
			r.Add(key+"."+number, "a port is a number from 1 to 65535")
		} else if port == ProxyPort {
			r.Add(key+"."+number, "that port is the HTTP proxy's")
		}
		all[port] = destination(r, key+"."+number, table[number])
	}
	return all
}

func internalRanges(r *Faults, key string, entries []string) []netip.Prefix {
	var all []netip.Prefix
	for _, entry := range entries {
		prefix, err := netip.ParsePrefix(entry)
		if addr, notOne := netip.ParseAddr(entry); notOne == nil && addr.Zone() == "" {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		switch addr := prefix.Addr(); {
		case err != nil || addr.Is4In6():
			r.Add(key, "%.80q is not an address, or a range such as 10.1.0.0/16", entry)
		case prefix != prefix.Masked():
			r.Add(key, "%q has bits set past its length; the range is %v", entry, prefix.Masked())
		case addr.Is4() && prefix.Bits() < 8 || prefix.Bits() < 7:
			// Such a range would take in loopback or link-local addresses without naming them.
			r.Add(key, "%q is too wide; list each range that is meant", entry)
		}
		all = append(all, prefix)
	}
	return all
}
