// Package monitoring_test looks at real daemons through /metrics, the status and sandboxctl.
package monitoring_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// samples holds values by series, without the prefix.
type samples map[string]float64

func scrape(t *testing.T, d *harness.Daemon) samples {
	t.Helper()
	reply := d.HTTP(t, http.MethodGet, "/metrics", "")
	problems, err := promlint.New(strings.NewReader(reply.Body)).Lint()
	if reply.Code != http.StatusOK || err != nil || len(problems) > 0 {
		t.Fatal(reply.Code, problems, err)
	}
	found := samples{}
	for line := range strings.Lines(reply.Body) {
		if rest, ok := strings.CutPrefix(line, "sandboxd_"); ok {
			cut := strings.LastIndexByte(rest, ' ')
			found[rest[:cut]], err = strconv.ParseFloat(strings.TrimSpace(rest[cut:]), 64)
			harness.Must(t, err)
		}
	}
	return found
}

// await returns the first scrape that has the wanted values.
func await(t *testing.T, d *harness.Daemon, want samples) (got samples) {
	t.Helper()
	harness.Eventually(t, func() error {
		got = scrape(t, d)
		for series, value := range want {
			if have, ok := got[series]; !ok || have != value {
				return fmt.Errorf("%s is %v (present: %v), want %v", series, have, ok, value)
			}
		}
		return nil
	})
	return got
}

func ctl(t *testing.T, socket string, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	return exec.CommandContext(t.Context(), binary, append(args, "--socket", socket)...)
}
