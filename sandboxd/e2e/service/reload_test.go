package service_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

func TestABadReloadChangesNothing(t *testing.T) {
	onHostOnly(t)
	m := newManager(t, "[limits.max]\nmemory = \"1GiB\"\n")
	d := m.start("")
	for rest, reason := range map[string]string{
		"mem = 1\n": "config.toml:3: limits.max.mem: unknown key",
		"[seccomp.profiles]\nx = \"" + m.dir + "/absent.json\"\n": "absent.json",
		"[limits.compile]\ncpus = 1024\n":                         "limits.compile.cpus",
	} {
		wantText(t, m.reload(d, "[limits.max]\nmemory = \"2GiB\"\n"+rest), "reload failed", reason)
		harness.Eventually(t, func() error { return hasText(d.Log(), reason) })
		if most := d.Status(t).Maximums.Memory; most != api.GiB {
			t.Errorf("after %q the maximum is %v", rest, most)
		}
	}
	if status := m.reload(d, ""); strings.Contains(status, "failed") {
		t.Errorf("a good reload left the status %q", status)
	}
}

func TestAReloadAppliesToNewWorkAndNamesWhatNeedsARestart(t *testing.T) {
	onHostOnly(t)
	m := newManager(t, "")
	d := m.start("")
	verdict := request(t, dial(t, d.Socket()), "POST /v1/submissions?wait=true", slowSubmission)
	awaitBegun(t, d)

	const config = "log_level = \"debug\"\n[limits.max]\nmemory = \"64MiB\"\n[limits.compile]\nmemory = \"1MiB\"\n[boxes]\nready = 3\n"
	for range 2 {
		wantText(t, m.reload(d, config), "restart to apply boxes.ready")
	}
	if status := d.Status(t); status.Maximums.Memory != 64*api.MiB || status.Defaults.Memory != 64*api.MiB {
		t.Errorf("the status has the limits %+v and %+v", status.Defaults, status.Maximums)
	}
	harness.WantStatus(t, d.Run(t, d.Load(t, "touch 128", api.Limits{})), api.StatusMemoryLimit)
	wantText(t, verdict(), `"verdict":"accepted"`, `"passed":3`)

	submit := func(body string) string {
		return request(t, dial(t, d.Socket()), "POST /v1/submissions?wait=true", body)()
	}
	wantText(t, submit(slowSubmission), "400", "above the maximum")
	wantText(t, submit(strings.Replace(slowSubmission, "268435456", "16777216", 1)), `"verdict":"compile_error"`)
	harness.Eventually(t, func() error { return hasText(d.Log(), "level=DEBUG") })
}

func TestCheckConfigNeedsNoRootAndTouchesNothing(t *testing.T) {
	onHostOnly(t)
	m := newManager(t, "")
	harness.Must(t, os.Chmod(m.dir, 0o777))
	harness.Must(t, os.Chmod(m.config, 0o644))
	// The checkout may be closed to other users.
	program, err := os.ReadFile(binary(t))
	harness.Must(t, err)
	harness.Must(t, harness.WriteExecutable(filepath.Join(m.dir, "sandboxd"), program, 0o755))
	harness.Must(t, os.WriteFile(filepath.Join(m.dir, "bad.json"), []byte("{"), 0o644))
	harness.Must(t, os.Mkdir(filepath.Join(m.dir, "languages"), 0o755))
	harness.Must(t, os.WriteFile(filepath.Join(m.dir, "languages", "x.toml"), []byte("nmae = 1\n"), 0o644))
	untouched := filepath.Join(m.dir, "untouched")
	run := func(flag string) (string, error) {
		cmd := exec.Command(filepath.Join(m.dir, "sandboxd"), flag,
			"--config", m.config, "--state-dir", untouched, "--socket", untouched+"/s")
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	defaults, err := run("--print-default-config")
	harness.Must(t, err)
	wantText(t, defaults, `#drain_timeout = "30s"`)
	for config, want := range map[string]string{
		defaults:                              "is valid",
		"\nsokcet = 1\n":                      "config.toml:2: sokcet: unknown key",
		"[service]\ndrain_timeout = \"2h\"\n": "config.toml:2: service.drain_timeout",
		"[queue]\ncores = [1023]\n":           "1023",
		fmt.Sprintf("[rootfs]\nextra_paths = [%q]\n", m.dir+"/absent"): "absent",
		fmt.Sprintf("[seccomp.profiles]\nx = %q\n", m.dir+"/bad.json"): "bad.json",
		fmt.Sprintf("[languages]\ndir = %q\n", m.dir+"/languages"):     "x.toml:1: nmae",
	} {
		m.configure(config)
		output, err := run("--check-config")
		wantText(t, output, want)
		if (err == nil) != (config == defaults) {
			t.Errorf("the check that printed %q ended with %v", output, err)
		}
	}
	if _, err := os.Stat(untouched); err == nil {
		t.Error("the check made a directory")
	}
}

func TestCheckingIgnoresTheCallersAffinity(t *testing.T) {
	cpus, err := queue.HostCores()
	harness.Must(t, err)
	m := newManager(t, fmt.Sprintf("[queue]\ncores = [%d]\n", cpus[len(cpus)-1]))
	wantText(t, output(t, "taskset", "-c", fmt.Sprint(cpus[0]), binary(t), "--check-config", "--config", m.config), "is valid")
}

func TestAReloadChangesTheQueueAndNoticesANewLanguageFile(t *testing.T) {
	onHostOnly(t)
	m := newManager(t, "")
	dropIns := t.TempDir()
	languages := fmt.Sprintf("[languages]\ndir = %q\n", dropIns)
	m.configure(languages)
	d := m.start("")
	d.Hold(t, d.Load(t, "pause", api.Limits{CPUs: min(d.Status(t).Cores.Total, 64)}))

	config := languages + "[queue]\nmax_waiting = 0\n[retention]\nfiles_age = \"1d\"\n[service]\ndrain_timeout = \"1ms\"\n"
	if status := m.reload(d, config); !strings.HasSuffix(status, "STATUS=Serving") {
		t.Errorf("live keys left the status %q", status)
	}
	wantText(t, request(t, dial(t, d.Socket()), "POST /v1/runs", `{"argv":["true"]}`)(), "429")
	harness.Eventually(t, func() error { return hasText(d.Log(), "retention.files_age") })

	harness.Must(t, os.WriteFile(filepath.Join(dropIns, "c.toml"), []byte("disabled = true\n"), 0o600))
	if status := m.reload(d, config); !strings.HasSuffix(status, "STATUS=Serving") {
		t.Errorf("a language file left the status %q", status)
	}
	harness.Eventually(t, func() error { return hasText(d.Log(), "changed=languages.dir") })
}
