package e2e_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func namespace(t *testing.T, p harness.Process, kind string) string {
	t.Helper()
	link, err := os.Readlink(p.Path("ns/" + kind))
	harness.Must(t, err)
	return link
}

func wantApart(t *testing.T, a, b harness.Process) {
	t.Helper()
	for _, kind := range []string{"pid", "mnt", "ipc", "uts", "cgroup", "net"} {
		if link := namespace(t, a, kind); link == namespace(t, b, kind) {
			t.Errorf("processes %d and %d share %s", a.PID, b.PID, link)
		}
	}
	for _, field := range []string{"Uid", "Gid"} {
		if a.Field(field) == b.Field(field) {
			t.Errorf("processes %d and %d share %s %s", a.PID, b.PID, field, a.Field(field))
		}
	}
	for _, dir := range a.Cgroups() {
		if slices.Contains(b.Cgroups(), dir) {
			t.Errorf("processes %d and %d share the cgroup %s", a.PID, b.PID, dir)
		}
	}
}

func TestProgramHasItsOwnNamespaces(t *testing.T) {
	_, program := shared.Hold(t, shared.Probe(t, "pause"))
	wantApart(t, program, shared.Process())
}

func TestProgramHasNoPrivileges(t *testing.T) {
	_, program := shared.Hold(t, shared.Probe(t, "pause"))
	const none = "0000000000000000"
	for field, want := range map[string]string{
		"CapInh": none, "CapPrm": none, "CapEff": none, "CapBnd": none, "CapAmb": none,
		"NoNewPrivs": "1", "Seccomp": "2", "Groups": "",
	} {
		if got := program.Field(field); got != want {
			t.Errorf("%s is %q, want %q", field, got, want)
		}
	}
	for _, field := range []string{"Uid", "Gid"} {
		ids := slices.Compact(strings.Fields(program.Field(field)))
		if id, _ := strconv.Atoi(ids[0]); len(ids) != 1 || id < 1_900_000_000 {
			t.Errorf("%s is %q, want one leased id", field, program.Field(field))
		}
	}
}

func TestProgramInheritsNothingFromTheDaemon(t *testing.T) { wantNothingInherited(t, shared) }

func wantNothingInherited(t *testing.T, d *harness.Daemon) {
	t.Helper()
	run := d.Probe(t, "pause")
	run.Env = map[string]string{"LANG": "C", "NOTE": "a=b c"}
	held, program := d.Hold(t, run)
	defer held.Disconnect()

	env := strings.Split(strings.TrimSuffix(program.Read("environ"), "\x00"), "\x00")
	slices.Sort(env)
	if want := []string{"HOME=/box", "LANG=C", "NOTE=a=b c", "PATH=/usr/local/bin:/usr/bin:/bin"}; !slices.Equal(env, want) {
		t.Errorf("the environment is %q, want %q", env, want)
	}
	descriptors, err := os.ReadDir(program.Path("fd"))
	harness.Must(t, err)
	if len(descriptors) != 3 || descriptors[2].Name() != "2" {
		t.Errorf("the descriptors are %v, want 0, 1 and 2", descriptors)
	}
	for _, field := range []string{"SigBlk", "SigIgn"} {
		if got := program.Field(field); got != "0000000000000000" {
			t.Errorf("%s is %s, want no signals", field, got)
		}
	}
	if got := program.Read("timerslack_ns"); got != "50000\n" {
		t.Errorf("timerslack_ns is %q, want the kernel's default", got)
	}
	if got := program.Read("oom_score_adj"); got != "500\n" {
		t.Errorf("oom_score_adj is %q, want 500", got)
	}
}

func TestCrashCannotStartTheHostsCoreHandler(t *testing.T) {
	// The kernel ignores a limit of 0 for a piped core_pattern, but not one of 1.
	shared.WantLines(t, shared.Probe(t, "rlimit %d", unix.RLIMIT_CORE), "1 1")
}

func TestHostFilesAreOutOfSight(t *testing.T) {
	path := canary(t)
	hidden := []string{path, "/.." + path, "/proc/self/root" + path, shared.Dir, "/sys/kernel", "/etc/shadow"}
	shared.WantLines(t, unfiltered(shared.Probe(t, "exists %s", strings.Join(hidden, " exists "))),
		slices.Repeat([]string{"ENOENT"}, len(hidden))...)
}

func TestOnlyTheBoxsOwnFileSystemIsWritable(t *testing.T) {
	_, program := shared.Hold(t, shared.Probe(t, "pause"))
	for line := range strings.Lines(program.Read("mountinfo")) {
		fields := strings.Fields(line)
		point, options := fields[4], strings.Split(fields[5], ",")
		info, err := os.Stat(program.Path("root" + point))
		harness.Must(t, err)
		if info.Mode()&os.ModeCharDevice != 0 {
			continue
		}
		// The account files are the box's own too, but belong to root.
		writable := slices.Contains([]string{"/box", "/tmp", "/dev/shm", "/etc/passwd", "/etc/group"}, point)
		if slices.Contains(options, "rw") != writable || !slices.Contains(options, "nosuid") {
			t.Errorf("%s is mounted %s", point, fields[5])
		}
	}
}

func TestDevHoldsOnlyHarmlessDevices(t *testing.T) {
	shared.WantLines(t, shared.Probe(t, "ls /dev"), "fd full null random shm stderr stdin stdout urandom zero")
}

func TestProcShowsOnlyTheProgram(t *testing.T) {
	got := strings.Fields(shared.Lines(t, shared.Probe(t, "ls /proc"))[0])
	if len(got) != 3 || got[0] == "1" || got[1] != "self" || got[2] != "thread-self" {
		t.Errorf("/proc holds %q, want one process that is not init", got)
	}
}

func TestProgramCannotSignalItsInit(t *testing.T) {
	shared.WantLines(t, unfiltered(shared.Probe(t, "kill 1 0")), "EPERM")
}

func TestProgramHasNoNetwork(t *testing.T) {
	tcp, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Must(t, err)
	defer func() { _ = tcp.Close() }()
	name := "@sandboxd-e2e-" + rand.Text()
	abstract, err := net.Listen("unix", name)
	harness.Must(t, err)
	defer func() { _ = abstract.Close() }()

	run := shared.Probe(t, "tcp %d dial %s dial %s", tcp.Addr().(*net.TCPAddr).Port, name, shared.Socket())
	shared.WantLines(t, unfiltered(run), "ENETUNREACH", "ECONNREFUSED", "ENOENT")
	for _, policy := range []string{"default", "compile"} {
		if got := shared.Lines(t, under(policy, run)); slices.Contains(got, "ok") {
			t.Errorf("under %s: %q", policy, got)
		}
	}
	harness.Must(t, tcp.SetDeadline(time.Now().Add(10*time.Millisecond)))
	if _, err := tcp.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("want no connection, got %v", err)
	}
}

func TestRunFindsNothingOfAnEarlierOrConcurrentOne(t *testing.T) {
	const key = 0x5b0c
	leave := fmt.Sprintf("write /box/left x write /tmp/left x write /dev/shm/left x ipc %d %d", key, unix.IPC_CREAT|0o666)
	look := func(d *harness.Daemon) {
		t.Helper()
		// Signal 0 to process -1 asks whether any other process is within reach.
		d.WantLines(t, unfiltered(d.Probe(t, "ls /box ls /tmp ls /dev/shm ipc %d 0 kill -1 0", key)),
			"probe", "", "", "ENOENT", "ENOENT", "ENOENT", "ESRCH")
	}

	// Go round more boxes than are kept ready, in case one comes back.
	for range shared.Status(t).Boxes.Ready + 4 {
		shared.WantLines(t, unfiltered(shared.Probe(t, "%s", leave)), slices.Repeat([]string{"ok"}, 6)...)
		look(shared)
	}

	other := shared
	if shared.Status(t).Cores.Total < 2 {
		config, err := profilesConfig("permissive")
		harness.Must(t, err)
		other = harness.Start(t, config)
	}
	_, first := shared.Hold(t, unfiltered(shared.Probe(t, "%s pause", leave)))
	_, err := os.Stat(first.Path("root/dev/shm/left"))
	harness.Must(t, err)
	look(other)
	_, second := other.Hold(t, other.Probe(t, "pause"))
	wantApart(t, first, second)
}

func TestALentIPCNamespaceShowsNoSignOfUse(t *testing.T) {
	// Idle namespaces are lent in turn, and the boxes that are ready hold some already.
	for range 2 * (shared.Status(t).Boxes.Ready + 4) {
		shared.WantLines(t, shared.Probe(t, "say untouched"), "untouched")
		shared.WantLines(t, shared.Probe(t, "ipcids"), "0 0 0")
		shared.WantLines(t, unfiltered(shared.Probe(t, "ipcids")), "0 0 0")
	}
}
