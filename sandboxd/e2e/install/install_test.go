package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// machine is the guest, with the package to install and a client of the default socket.
type machine struct {
	deb    string
	client *client.Client
}

func TestThePackageFromInstallToPurge(t *testing.T) {
	requireGuest(t)
	m := machine{deb: builtPackage(t, "deb"), client: client.New(client.DefaultSocket)}
	defer m.client.Close()
	// Each step starts from what the one before left.
	for _, step := range []struct {
		name string
		test func(*testing.T)
	}{
		{"one command leaves a running and enabled service", m.install},
		{"a member judges and another user is told how to join", m.access},
		{"a member has a workspace under the unit's restrictions", m.workspace},
		{"a judge with PrivateTmp uses a numbered box", m.numberedBox},
		{"limits hold after daemon-reload and the service outlives them", m.limits},
		{"a good reload applies and a bad one changes nothing", m.reload},
		{"the worker's unit serves a fleet", m.worker},
		{"a restart and an upgrade under load lose nothing", m.restartUnderLoad},
		{"nor does the workspace lose its files", m.workspaceAfterUpgrade},
		{"removal leaves only the records and the configuration", m.remove},
		{"it installs where systemd is not running", m.installOffline},
		{"purge deletes the records and the configuration", m.purge},
	} {
		if !t.Run(step.name, step.test) {
			log, _ := try("journalctl", "--no-pager", "--lines=60", "--unit=sandboxd.service", "--unit=sandboxd-worker.service")
			t.Fatalf("the journal:\n%s", log)
		}
	}
}

// dpkgInstall overrides the guest's rule that leaves documentation out.
func (m machine) dpkgInstall() []string {
	return []string{"dpkg", "--path-include=/usr/share/*", "--install", m.deb}
}

func wantRunningAndEnabled(t *testing.T) {
	t.Helper()
	states := run(t, "systemctl", "show", "--value", "--property=ActiveState,UnitFileState", "sandboxd.service", "sandboxd.socket")
	if got := strings.Join(strings.Fields(states), " "); got != "active enabled active enabled" {
		t.Fatalf("the service and the socket are: %s", got)
	}
}

func (m machine) install(t *testing.T) {
	t.Log(run(t, m.dpkgInstall()...))
	wantRunningAndEnabled(t)
	status, err := m.client.Status(t.Context())
	harness.Must(t, err)
	if version := run(t, daemonPath, "--version"); !status.Ready || status.Version == "" || version != "sandboxd "+status.Version {
		t.Errorf("--version says %q, and the status is %+v", version, status)
	}
	wantPaths(t, true, configPath, "/etc/sandboxd/languages.d",
		"/usr/share/man/man8/sandboxd.8.gz", "/usr/share/man/man5/sandboxd.toml.5.gz",
		"/usr/share/man/man1/sandboxctl.1.gz", "/usr/share/man/man1/sandboxctl-judge.1.gz",
		"/usr/share/bash-completion/completions/sandboxctl", "/usr/share/zsh/vendor-completions/_sandboxctl",
		"/usr/share/fish/vendor_completions.d/sandboxctl.fish",
		"/usr/share/doc/sandboxd/copyright", "/usr/share/doc/sandboxd/docs/how-to/install.md")
}

const problem = "/tmp/sum"

func judgeCommand() []string {
	return []string{"sandboxctl", "--json", "judge", problem, problem + "/main.c"}
}

func (m machine) access(t *testing.T) {
	run(t, "systemd-sysusers", "--inline", "u member -", "u outsider -", "m member sandboxd")
	harness.Must(t, os.Mkdir(problem, 0o755))
	for name, text := range map[string]string{"1.in": "2 3\n", "1.ans": "5\n", "main.c": solution} {
		harness.Must(t, os.WriteFile(filepath.Join(problem, name), []byte(text), 0o644))
	}
	wantText(t, run(t, as("member", judgeCommand()...)...), `"verdict": "accepted"`)

	out, err := try(as("outsider", judgeCommand()...)...)
	if err == nil {
		t.Error("a user outside the group was served")
	}
	wantText(t, out, "no permission", "usermod -aG sandboxd")
}

func (m machine) workspace(t *testing.T) {
	id := run(t, as("member", "sandboxctl", "workspace", "create", "--memory", "64MiB")...)
	wantText(t, run(t, as("member", "sandboxctl", "workspace", "exec", id, "--", "id")...), "uid=1000(user)")
	run(t, as("member", "sandboxctl", "workspace", "delete", id)...)

	// sudo needs this.
	run(t, as("member", "sandboxctl", "workspace", "create", "--root", "--name", "lab", "--memory", "64MiB")...)
	wantText(t, run(t, as("member", "sandboxctl", "workspace", "exec", "lab", "--", "sh", "-c", "grep NoNewPrivs /proc/self/status | tee saved")...), "\t0")
}

func (m machine) workspaceAfterUpgrade(t *testing.T) {
	wantText(t, run(t, as("member", "sandboxctl", "workspace", "exec", "lab", "--", "cat", "saved")...), "NoNewPrivs")
}

func (m machine) numberedBox(t *testing.T) {
	const judge = `cd /tmp; mkdir -m 777 work; sandboxctl isolate --init --quota=1000,100
		sandboxctl isolate --dir=/work=/tmp/work:rw --run -- /bin/sh -c 'echo private >/work/out'; cat work/out
		sandboxctl isolate -p --run -- /bin/sh -c 'exec 3>f; /bin/rm f; /bin/head -c 2M /dev/zero >&3; /bin/sleep 100'
		sandboxctl isolate --cleanup`
	wantText(t, run(t, "systemd-run", "--quiet", "--wait", "--pipe", "--uid=member", "--property=PrivateTmp=yes", "sh", "-c", judge),
		"private", "exceeded the disk quota")
	wantPaths(t, false, "/tmp/work")
}

func (m machine) limits(t *testing.T) {
	pid := property(t, "MainPID")
	run(t, "systemctl", "daemon-reload")
	program, err := m.client.UploadFile(t.Context(), harness.ProgramPath(t, "load"))
	harness.Must(t, err)
	load := func(limits api.Limits, steps ...string) api.Result {
		result, err := m.client.Run(t.Context(), harness.Patient(api.Run{
			Argv: append([]string{"./load"}, steps...), Limits: limits,
			Files: map[string]api.Source{"load": api.Stored(program.ID).AsExecutable()},
		}))
		harness.Must(t, err)
		return *result
	}
	status, err := m.client.Status(t.Context())
	harness.Must(t, err)
	// Use up the boxes that were built before the reload.
	for range status.Boxes.Ready + 1 {
		wantText(t, load(api.Limits{Processes: 2}, "maxforks").Stdout.String(), "1 EAGAIN")
	}
	harness.WantStatus(t, load(api.Limits{Memory: 8 * api.MiB}, "touch", "32"), api.StatusMemoryLimit)
	harness.WantStatus(t, load(api.Limits{}), api.StatusOK)
	if now := property(t, "MainPID"); now != pid {
		t.Errorf("the daemon was process %s and is now %s", pid, now)
	}
}

// edited is the operator's configuration, from the reload on.
const edited = "[limits.default]\nmemory = \"123MiB\"\n"

func (m machine) wantEditedConfig(t *testing.T) {
	t.Helper()
	harness.Eventually(t, func() error {
		status, err := m.client.Status(t.Context())
		if err == nil && status.Defaults.Memory != 123*api.MiB {
			err = fmt.Errorf("the default memory limit is %v", status.Defaults.Memory)
		}
		return err
	})
}

func (m machine) reload(t *testing.T) {
	pid := property(t, "MainPID")
	harness.Must(t, os.WriteFile(configPath, []byte(edited), 0o644))
	run(t, "systemctl", "reload", "sandboxd")
	m.wantEditedConfig(t)

	harness.Must(t, os.WriteFile(configPath, []byte("[limits.default]\nmemory = \"99MiB\"\nmisspelt = 1\n"), 0o644))
	if _, err := try("systemctl", "reload", "sandboxd"); err == nil {
		t.Error("systemctl reported a bad reload as a success")
	}
	// The daemon itself says so, and not only the check that systemd runs.
	harness.Eventually(t, func() error {
		if log, _ := try("journalctl", "--all", "--output=export", "--unit=sandboxd.service", "--grep=reload failed"); !strings.Contains(log, "config.toml:3") {
			return fmt.Errorf("the journal does not name the bad line:\n%s", log)
		}
		return nil
	})
	m.wantEditedConfig(t)
	if now := property(t, "MainPID"); now != pid {
		t.Errorf("the daemon was process %s and is now %s", pid, now)
	}
	harness.Must(t, os.WriteFile(configPath, []byte(edited), 0o644))
	// The server can still store files and builds.
	harness.Must(t, os.WriteFile(problem+"/main.c", []byte(solution+"// changed\n"), 0o644))
	wantText(t, run(t, judgeCommand()...), `"verdict": "accepted"`)
}

func (m machine) remove(t *testing.T) {
	wantPaths(t, true, cgroupPath)
	if len(serviceProcesses(t)) == 0 {
		t.Fatal("found no process of the running service")
	}
	run(t, "dpkg", "--remove", "sandboxd")
	wantNoWorker(t)
	if left := serviceProcesses(t); len(left) > 0 {
		t.Errorf("processes are left: %q", left)
	}
	if units := run(t, "systemctl", "list-units", "--all", "--no-legend", "sandboxd.*"); units != "" {
		t.Errorf("units are left:\n%s", units)
	}
	wantPaths(t, false, cgroupPath, client.DefaultSocket, daemonPath,
		"/usr/lib/systemd/system/sandboxd.*", "/etc/systemd/system/*/sandboxd.*")
	wantPaths(t, true, configPath, statePath+"/*.db")
}

// installOffline hides /run, which is how a chroot differs for maintainer scripts.
func (m machine) installOffline(t *testing.T) {
	run(t, append([]string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs none /run && exec "$@"`, "-"}, m.dpkgInstall()...)...)
	wantPaths(t, true, "/etc/systemd/system/multi-user.target.wants/sandboxd.service",
		"/etc/systemd/system/sockets.target.wants/sandboxd.socket")
	wantPaths(t, false, cgroupPath, client.DefaultSocket)
}

func (m machine) purge(t *testing.T) {
	run(t, "dpkg", "--purge", "sandboxd")
	wantPaths(t, false, statePath, "/etc/sandboxd", "/etc/systemd/system/*/sandboxd.*")
}
