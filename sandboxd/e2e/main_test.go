// Package e2e_test drives real daemons through their sockets, on the real
// kernel. It needs root, and runs unchanged on cgroup v1 and v2.
package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// shared serves the tests that neither stop a daemon nor count what it holds.
var shared *harness.Daemon

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (int, error) {
	// Daemons inherit this, and a box must not.
	if err := os.Setenv("SANDBOXD_E2E_CANARY", "canary"); err != nil {
		return 0, err
	}
	config, err := profilesConfig("permissive", "docker")
	if err != nil {
		return 0, err
	}
	if shared, err = harness.Launch(config); err != nil {
		return 0, err
	}
	code := m.Run()
	if code != 0 {
		fmt.Fprintf(os.Stderr, "the shared daemon's log ends with:\n%s", shared.Log())
	}
	return code, shared.Close()
}

// profilesConfig makes policies of files in testdata/profiles.
func profilesConfig(names ...string) (string, error) {
	dir, err := filepath.Abs("testdata/profiles")
	config := "[seccomp.profiles]\n"
	for _, name := range names {
		config += fmt.Sprintf("%s = %q\n", name, filepath.Join(dir, name+".json"))
	}
	return config, err
}

func ms(n int) api.Duration { return api.Duration(time.Duration(n) * time.Millisecond) }

// expect runs steps of the load program and checks the status.
func expect(t *testing.T, steps string, limits api.Limits, want api.Status) api.Result {
	t.Helper()
	result := shared.Run(t, shared.Load(t, steps, limits))
	harness.WantStatus(t, result, want)
	return result
}

func under(policy string, run api.Run) api.Run {
	run.Seccomp = policy
	return run
}

// unfiltered lets nearly every call through, to show that a protection holds
// without the help of seccomp.
func unfiltered(run api.Run) api.Run { return under("permissive", run) }

// canary makes a host file that anybody could read and write if they saw it.
func canary(t *testing.T) string {
	t.Helper()
	file, err := os.CreateTemp("", "sandboxd-canary-")
	harness.Must(t, err)
	_, err = file.WriteString("canary")
	harness.Must(t, err)
	harness.Must(t, file.Chmod(0o666))
	harness.Must(t, file.Close())
	t.Cleanup(func() {
		if text, err := os.ReadFile(file.Name()); string(text) != "canary" {
			t.Errorf("the canary now holds %q (%v)", text, err)
		}
		_ = os.Remove(file.Name())
	})
	return file.Name()
}
