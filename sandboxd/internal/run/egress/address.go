package egress

import (
	"net/netip"
	"slices"

	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

// The kinds of IPv6 address that lead to an IPv4 address inside them.
const (
	kindNAT64 = "a NAT64"
	kind6to4  = "a 6to4"
)

// addressRefusal says why a box may not be connected to target, or "" if it may.
// own lists the host's addresses. An address that is not public must be on the
// list itself, since whoever controls a listed name's DNS chooses where it leads.
func addressRefusal(list *config.Network, own []netip.Addr, target netip.AddrPort) string {
	addr := target.Addr().WithZone("")
	kind := kindOf(addr, own)
	if kind == "" || listsExactly(list, config.Destination{Host: addr.String(), Port: target.Port()}) {
		return ""
	}
	if !slices.ContainsFunc(list.Internal, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return kind + " address that is not listed"
	}
	// Listing a translator's range must not open all that lies behind it.
	switch bytes := addr.As16(); kind {
	case kindNAT64:
		return addressRefusal(list, own, netip.AddrPortFrom(netip.AddrFrom4([4]byte(bytes[12:])), target.Port()))
	case kind6to4:
		return addressRefusal(list, own, netip.AddrPortFrom(netip.AddrFrom4([4]byte(bytes[2:6])), target.Port()))
	}
	return ""
}

func listsExactly(list *config.Network, d config.Destination) bool {
	for _, forwarded := range list.Forward {
		if forwarded == d {
			return true
		}
	}
	return slices.Contains(list.Allow, d)
}

// kindOf names what keeps an address from being public, or returns "".
func kindOf(addr netip.Addr, own []netip.Addr) string {
	in := func(ranges ...string) bool {
		return slices.ContainsFunc(ranges, func(r string) bool { return netip.MustParsePrefix(r).Contains(addr) })
	}
	switch {
	case addr.Is4In6():
		return "an IPv4-mapped"
	case addr.IsUnspecified():
		return "an unspecified"
	case addr.IsLoopback():
		return "a loopback"
	case addr.IsLinkLocalUnicast():
		return "a link-local"
	case addr.IsPrivate():
		return "a private"
	case addr.IsMulticast():
		return "a multicast"
	case in("100.64.0.0/10"):
		return "a carrier-grade NAT"
	case in("64:ff9b::/96"):
		return kindNAT64
	case in("2002::/16"):
		return kind6to4
	case slices.Contains(own, addr):
		return "a host"
	// This network, protocol assignments (Teredo among them), documentation, 6to4
	// relays, benchmarks, and future use with broadcast. Public IPv6 is all in 2000::/3.
	case in("0.0.0.0/8", "192.0.0.0/24", "2001::/23", "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24",
		"2001:db8::/32", "3fff::/20", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4"),
		!addr.Is4() && !in("2000::/3"):
		return "a reserved"
	}
	return ""
}
