package main

import (
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestTheSummaryMentionsOnlyNotableDelays(t *testing.T) {
	const ms = api.Duration(time.Millisecond)
	for _, c := range []struct {
		wall, delay api.Duration
		notable     bool
	}{{2 * ms, ms, false}, {1000 * ms, 50 * ms, false}, {1000 * ms, 200 * ms, true}} {
		text := usageText(api.Usage{Wall: c.wall, Throttled: c.delay, CPUWait: api.OptionalDuration{Value: c.delay, Known: true}})
		if strings.Contains(text, "waited") != c.notable || strings.Contains(text, "throttled") != c.notable {
			t.Errorf("%+v: got %q", c, text)
		}
	}
}
