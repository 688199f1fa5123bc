package egress

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

func TestAFloodOfRefusalsHidesNoAllowedAttempt(t *testing.T) {
	var l meter
	for i := range 1000 {
		l.record(unlisted(strings.Repeat("é", 1000), strconv.Itoa(i)))
	}
	l.record(api.NetworkAttempt{Host: "listed", Allowed: true})
	r := l.report()
	if r.Refused != 1000 || r.Allowed != 1 || len(r.Attempts) != maxEntriesAlike+1 || r.Attempts[maxEntriesAlike].Host != "listed" {
		t.Errorf("got %d refused, %d allowed and %d entries", r.Refused, r.Allowed, len(r.Attempts))
	}
	if host := r.Attempts[0].Host; len(host) > maxHostBytes || !utf8.ValidString(host) {
		t.Errorf("kept the host %q", host)
	}
}

func TestAmendingMovesOneAttempt(t *testing.T) {
	var l meter
	a := api.NetworkAttempt{Host: "a", Allowed: true}
	l.record(a)
	l.record(a)
	l.amend(a, reasonIdle)
	if got := l.report().Attempts; len(got) != 2 || got[0].Count != 1 || got[1].Count != 1 || got[1].Reason != reasonIdle {
		t.Errorf("got %+v", got)
	}
	l.amend(a, reasonIdle)
	if got := l.report().Attempts; len(got) != 1 || got[0].Count != 2 || got[0].Reason != reasonIdle {
		t.Errorf("got %+v", got)
	}
}

func TestLookupNamesTheKnownNetworks(t *testing.T) {
	set := NewSet(map[string]config.Network{"lab": {}})
	_, err := set.Lookup("other")
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Field != "network" || !strings.HasSuffix(err.Error(), "none, loopback, lab") {
		t.Errorf("got %v", err)
	}
	for name, loopback := range map[api.Network]bool{"": false, api.NetworkNone: false, api.NetworkLoopback: true} {
		n, err := set.Lookup(name)
		must(t, err)
		p, err := n.Serve(nil)
		if err != nil || n.Loopback() != loopback || n.Env() != nil || p.Report() != nil {
			t.Errorf("%q: got %+v, %v, %v", name, n, p, err)
		}
		p.Drain(t.Context())
		p.Close()
	}
}
