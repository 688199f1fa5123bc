package config

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestNetworksAreReadInCanonicalForm(t *testing.T) {
	got := mustParse(t, `
[networks.lab]
allow = ["Example.ORG.:443", "[2001:DB8:0::1]:80"]
forward = {5432 = "10.0.0.5:5433"}
internal = ["10.0.0.0/8", "::1"]
max_open = 2
max_connections = 3
max_bytes = "4KiB"
idle_timeout = "5s"
[networks.plain]
allow = ["db:1"]`).Networks
	want := map[string]Network{
		"lab": {
			Allow:    []Destination{{"example.org", 443}, {"2001:db8::1", 80}},
			Forward:  map[uint16]Destination{5432: {"10.0.0.5", 5433}},
			Internal: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("::1/128")},
			MaxOpen:  2, MaxConnections: 3, MaxBytes: 4 * api.KiB, IdleTimeout: 5 * time.Second,
		},
		"plain": {
			Allow: []Destination{{"db", 1}}, Forward: map[uint16]Destination{},
			MaxOpen: 32, MaxConnections: 10_000, MaxBytes: api.GiB, IdleTimeout: 10 * time.Minute,
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestBadNetworksAreRefusedWithTheCause(t *testing.T) {
	const table = "[networks.n]\n"
	const valid = table + "allow = ['a:1']\n"
	for doc, want := range map[string]string{
		table:                                       "c.toml:1: networks.n: needs at least one destination",
		"[networks.none]\nallow = ['a:1']":          "built-in network",
		"[networks.Lab]\nallow = ['a:1']":           "lower-case",
		table + "allow = ['example.org']":           `c.toml:2: networks.n.allow: "example.org": want host:port`,
		table + "allow = ['a:0']":                   "from 1 to 65535",
		table + "allow = ['a:']":                    "from 1 to 65535",
		table + "allow = ['a:65536']":               "from 1 to 65535",
		table + "allow = [':80']":                   "neither an address nor a name",
		table + "allow = ['*.example.org:80']":      "without wildcards",
		table + "allow = ['a b.org:80']":            "neither an address nor a name",
		table + "allow = ['127.1:80']":              "neither an address nor a name",
		table + "allow = ['0x7f000001:80']":         "neither an address nor a name",
		table + "allow = ['[::ffff:127.0.0.1]:80']": "IPv4-mapped",
		table + "allow = ['[fe80::1%eth0]:80']":     "zone",
		table + "forward = {3128 = 'a:1'}":          "networks.n.forward.3128: that port is the HTTP proxy's",
		table + "forward = {db = 'a:1'}":            "networks.n.forward.db: a port is a number",
		table + "forward = {80 = 'a'}":              "want host:port",
		valid + "internal = ['0.0.0.0/0']":          "too wide",
		valid + "internal = ['::/0']":               "too wide",
		valid + "internal = ['10.0.0.1/8']":         "the range is 10.0.0.0/8",
		valid + "internal = ['lan']":                "not an address",
		valid + "max_open = 1025":                   "at most 1024",
		valid + "max_connections = 0":               "more than zero",
		valid + "max_bytes = 'much'":                "networks.n.max_bytes",
		valid + "deny = []":                         "networks.n.deny: unknown key",
	} {
		if _, err := parse("c.toml", []byte(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", doc, err, want)
		}
	}
}
