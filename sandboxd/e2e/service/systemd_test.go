package service_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// inGuestOnly keeps tests that make units away from a developer's own systemd.
func inGuestOnly(t *testing.T) {
	t.Helper()
	if !harness.Guest() {
		t.Skip("make test-guest runs this")
	}
}

func output(t *testing.T, argv ...string) string {
	t.Helper()
	text, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, text)
	}
	return string(text)
}

func TestADaemonStartedFromAShellGetsADelegatedScope(t *testing.T) {
	inGuestOnly(t)
	// Like a login session's, this scope is not delegated.
	d := harness.StartThrough(t, `exec systemd-run --quiet --scope --collect "$dir/sandboxd" "$@"`)
	cgroup := d.Process().Read("cgroup")
	scope := regexp.MustCompile(`sandboxd[^/]*\.scope`).FindString(cgroup)
	if scope == "" {
		t.Fatalf("the daemon is in %s", cgroup)
	}
	wantText(t, output(t, "systemctl", "show", scope), "\nDelegate=yes\n", "\nTasksMax=infinity\n")
	harness.WantStatus(t, d.Run(t, d.Load(t, "touch 128", api.Limits{Memory: 16 * api.MiB})), api.StatusMemoryLimit)
	wantText(t, output(t, "systemctl", "show", scope), "\nActiveState=active\n")
}

func TestABadFileFailsSystemctlReloadAndIsExplained(t *testing.T) {
	inGuestOnly(t)
	m := newManager(t, "")
	shipped, err := os.ReadFile("../../systemd/sandboxd.service")
	harness.Must(t, err)
	socket := filepath.Join(m.dir, "api.sock")
	// The copy shares no name or path with an installed daemon.
	text := regexp.MustCompile(`(?m)^(Requires|After)=.*$`).ReplaceAllString(string(shipped), "")
	text = strings.ReplaceAll(text, "/usr/sbin/sandboxd",
		fmt.Sprintf("%s --config %s --socket %s --state-dir %s/state", binary(t), m.config, socket, m.dir))
	unit := filepath.Base(m.dir) + ".service"
	path := filepath.Join("/run/systemd/system", unit)
	harness.Must(t, os.WriteFile(path, []byte(text), 0o644))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(output(t, "journalctl", "--unit", unit))
		}
		output(t, "systemctl", "stop", unit)
		harness.Must(t, os.Remove(path))
	})
	output(t, "systemctl", "start", unit)
	awaitShown := func(part string, argv ...string) {
		t.Helper()
		harness.Eventually(t, func() error { return hasText(output(t, argv...), part) })
	}

	m.configure("sokcet = 1\n")
	if exec.Command("systemctl", "reload", unit).Run() == nil {
		t.Error("systemctl reload succeeded")
	}
	awaitShown("config.toml:1: sokcet: unknown key", "systemctl", "show", "--property=StatusText", unit)
	awaitShown("SANDBOXD_ERROR=", "journalctl", "--unit", unit, "--priority=err", "--output=export")

	m.configure("[limits.max]\nprocesses = 777\n")
	output(t, "systemctl", "reload", unit)
	harness.Eventually(t, func() error { return hasText(request(t, dial(t, socket), "GET /v1/status", "")(), `"processes":777`) })
	wantText(t, request(t, dial(t, socket), "POST /v1/runs", `{"argv":["true"]}`)(), `"status":"ok"`)
	wantText(t, output(t, "systemctl", "show", unit), "\nNRestarts=0\n")
}
