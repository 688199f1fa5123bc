package egress

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

// Nothing in this file dials.

func wantKinds(t *testing.T, list *config.Network, kinds map[string][]string) {
	t.Helper()
	own := []netip.Addr{netip.MustParseAddr("93.184.0.9"), netip.MustParseAddr("2a00::9")}
	for want, addresses := range kinds {
		if want != "" {
			want += " address that is not listed"
		}
		for _, a := range addresses {
			if got := addressRefusal(list, own, netip.AddrPortFrom(netip.MustParseAddr(a), 80)); got != want {
				t.Errorf("%s: got %q, want %q", a, got, want)
			}
		}
	}
}

func TestOnlyPublicAddressesPassUnlisted(t *testing.T) {
	wantKinds(t, &config.Network{}, map[string][]string{
		"":                    {"93.184.0.8", "172.32.0.1", "100.128.0.1", "223.255.255.255", "2a00::8"},
		"a loopback":          {"127.0.0.1", "127.255.0.3", "::1"},
		"an unspecified":      {"0.0.0.0", "::"},
		"a link-local":        {"169.254.169.254", "fe80::1", "fe80::1%eth0"},
		"a private":           {"10.0.0.1", "172.31.255.255", "192.168.1.1", "fd00:ec2::254"},
		"a carrier-grade NAT": {"100.64.0.0", "100.127.255.255"},
		"a multicast":         {"224.0.0.1", "239.1.1.1", "ff02::1"},
		"an IPv4-mapped":      {"::ffff:127.0.0.1", "::ffff:93.184.0.8"},
		"a NAT64":             {"64:ff9b::7f00:1", "64:ff9b::93.184.0.8"},
		"a 6to4":              {"2002:a00:1::1"},
		"a host":              {"93.184.0.9", "2a00::9", "2a00::9%eth0"},
		"a reserved": {"0.1.2.3", "192.0.0.8", "198.19.0.1", "240.0.0.1", "255.255.255.255",
			"::127.0.0.1", "::ffff:0:a00:1", "64:ff9b:1::1", "2001::1", "2001:db8::1", "fec0::1"},
	})
}

func TestListingOpensThatAddressAndNoOther(t *testing.T) {
	list := &config.Network{
		Allow:   []config.Destination{{Host: "127.0.0.1", Port: 80}, {Host: "127.0.0.2", Port: 81}, {Host: "localhost", Port: 80}},
		Forward: map[uint16]config.Destination{1: {Host: "93.184.0.9", Port: 80}},
	}
	for _, r := range []string{"10.1.0.0/16", "64:ff9b::/96", "2002::/16"} {
		list.Internal = append(list.Internal, netip.MustParsePrefix(r))
	}
	wantKinds(t, list, map[string][]string{
		"":               {"127.0.0.1", "93.184.0.9", "10.1.2.3", "64:ff9b::93.184.0.8", "64:ff9b::10.1.0.1"},
		"a loopback":     {"127.0.0.2", "::1"},
		"a private":      {"10.2.0.1", "64:ff9b::10.2.0.1", "2002:a02:1::1"},
		"a link-local":   {"64:ff9b::169.254.169.254"},
		"an IPv4-mapped": {"::ffff:10.1.2.3"},
	})
}

func TestHostAddressesCompareWithDialledOnes(t *testing.T) {
	own, err := hostAddresses()
	if err != nil || !slices.Contains(own, netip.MustParseAddr("127.0.0.1")) {
		t.Errorf("got %v, %v", own, err)
	}
}
