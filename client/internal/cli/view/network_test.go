package view

import (
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

func TestNetworkShowsAttemptsAndEscapesTheProgramsText(t *testing.T) {
	got := Network(term.Style{}, &api.NetworkReport{Allowed: 2, Refused: 5, Sent: api.KiB, Received: api.MiB, Attempts: []api.NetworkAttempt{
		{Host: "example.org", Port: 443, Address: "192.0.2.1", Allowed: true, Count: 2},
		{Host: "a\x1bc\n", Port: 80, Reason: "not on the allowlist", Count: 1},
		{Reason: "not a proxy request", Count: 1},
	}})
	want := []string{
		"network: 2 allowed, 5 refused, sent 1KiB, received 1MiB",
		"  allowed example.org:443 at 192.0.2.1, 2 times",
		"  refused " + term.Escape("a\x1bc\n") + ":80: not on the allowlist",
		"  refused (no destination): not a proxy request",
		"  and 3 more",
	}
	if !slices.Equal(got, want) || Network(term.Style{}, nil) != nil {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
