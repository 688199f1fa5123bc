package terminal_test

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestEveryFlagOfCreateReachesTheWorkspace(t *testing.T) {
	t.Parallel()
	id := create(t, "--root", "--network", "none", "--env", "LAB=3", "--tenant", "team-7", "--memory", "96m",
		"--disk", "8m", "--inodes", "500", "--processes", "40", "--lifetime", "20m", "--idle", "10m",
		"--stop-after", "5m", "--cpu-weight", "50", "--cpu-percent", "90", "--name", "flags", "--label", "of=flags")
	var w api.Workspace
	harness.Must(t, json.Unmarshal([]byte(output(t, "show", "--json", id)), &w))
	equal(t, w.Limits, api.WorkspaceLimits{
		Memory: 96 * api.MiB, Disk: 8 * api.MiB, Inodes: 500, Processes: 40,
		Lifetime: api.Duration(20 * time.Minute), Idle: api.Duration(10 * time.Minute),
		StopAfter: api.Duration(5 * time.Minute), CPUWeight: 50, CPUPercent: 90,
	})
	equal(t, w.Network, api.NetworkNone)
	equal(t, sh(t, id, "echo $(id -u) $LAB"), "0 3\n")
	contains(t, output(t, "show", id), id, "team-7", "of 96MiB", "idle 10m")
	contains(t, output(t, "list"), id, "team-7", "of=flags")
	equal(t, output(t, "list", "-q", "--label", "of=flags"), id+"\n")
	contains(t, output(t, "show", "flags"), id, "at most 90%")
	for _, flag := range []string{"--seccomp", "--network", "--image"} {
		_, stderr := expect(t, 2, ctl(t, "create", flag, "absent"))
		contains(t, stderr, "absent")
	}
}

func TestAClassIsForkedFromAStoppedWorkspaceInOneCommand(t *testing.T) {
	t.Parallel()
	id := create(t, "--label", "course=os")
	sh(t, id, "echo lab >task")
	output(t, "stop", id)
	equal(t, len(adopt(t, output(t, "fork", id, "--count", "30", "--name", "seat", "--label", "role=student"))), 30)
	equal(t, len(adopt(t, output(t, "fork", id, "--name", "ann.b", "--name", "bo"))), 2)
	equal(t, strings.Count(output(t, "list", "--label", "course=os", "--label", "role=student"), " stopped "), 30)
	equal(t, sh(t, "seat-07", "cat task")+sh(t, "ann.b", "cat task"), "lab\nlab\n")
	output(t, "start", "bo")
	contains(t, output(t, "show", "bo"), "running")
	_, stderr := expect(t, 2, ctl(t, "fork", id, "--name", "new", "--name", "no good"))
	contains(t, stderr, `"no good"`)
	expect(t, 2, ctl(t, "show", "new"))
}

func TestForksArePrintedOneALineAndDeleteGoesOnPastAMissingOne(t *testing.T) {
	t.Parallel()
	id := create(t)
	sh(t, id, "echo lab >task")
	forks := adopt(t, output(t, "fork", id, "--count", "2"))
	if len(forks) != 2 {
		t.Fatalf("%q", forks)
	}
	equal(t, sh(t, forks[0], "echo mine >>task; cat task"), "lab\nmine\n")
	equal(t, sh(t, forks[1], "cat task"), "lab\n")
	equal(t, output(t, "delete", forks[0]), "")
	_, stderr := expect(t, 2, ctl(t, "delete", forks[0], forks[1]))
	contains(t, stderr, forks[0])
	expect(t, 2, ctl(t, "show", forks[1]))
	expect(t, 2, ctl(t, "fork", id, "--count", "0"))
}

func TestTheForksMadeBeforeTheQuotaRanOutAreNamed(t *testing.T) {
	t.Parallel()
	socket := "--socket=" + harness.Start(t, "[workspaces]\nmax_tenant_count = 3\n"+config).Socket()
	id := strings.TrimSpace(output(t, "create", socket))
	stdout, stderr := expect(t, 1, ctl(t, "fork", id, "--count=5", "--json", socket))
	contains(t, stderr, "made 2 of 5 forks", "max_tenant_count")
	var made api.WorkspaceList
	harness.Must(t, json.Unmarshal([]byte(stdout), &made))
	equal(t, len(made.Workspaces), 2)
}

func TestFilesGoThereAndBack(t *testing.T) {
	t.Parallel()
	id, dir := create(t), t.TempDir()
	harness.Must(t, os.Mkdir(dir+"/lab", 0o755))
	harness.Must(t, os.WriteFile(dir+"/lab/a b&c", []byte("#!/bin/sh\necho ran\n"), 0o755))
	harness.Must(t, syscall.Mkfifo(dir+"/lab/pipe", 0o600))
	_, stderr := expect(t, 0, ctl(t, "cp", dir+"/lab", id+":"))
	contains(t, stderr, "left out", "pipe")
	output(t, "cp", dir+"/lab/a b&c", id+":/tmp/renamed")
	equal(t, sh(t, id, "'lab/a b&c'; /tmp/renamed; echo result >lab/out; ln -s out lab/link; mkfifo lab/fifo"), "ran\nran\n")

	output(t, "cp", id+":lab", dir+"/back")
	output(t, "cp", id+":lab/.", dir)
	output(t, "cp", id+":/box/lab/out", dir+"/single")
	for _, name := range []string{"back/out", "back/link", "out", "single"} {
		text, err := os.ReadFile(dir + "/" + name)
		harness.Must(t, err)
		equal(t, string(text), "result\n")
	}

	cmd := ctl(t, "cp", "-", id+":/tmp")
	cmd.Stdin = strings.NewReader(output(t, "cp", id+":lab", "-"))
	expect(t, 0, cmd)
	equal(t, sh(t, id, "cat /tmp/lab/out"), "result\n")
}

func TestAFailedCopyNamesItsCause(t *testing.T) {
	t.Parallel()
	id, dir := create(t, "--disk", "1m"), t.TempDir()
	harness.Must(t, os.WriteFile(dir+"/big", make([]byte, 8<<20), 0o644))
	sh(t, id, "mkdir d; head -c 200000 /dev/zero >d/a; touch d/locked; chmod 0 d/locked; mkfifo fifo")
	for _, c := range []struct {
		from, to string
		status   int
		says     string
	}{
		{dir + "/absent", id + ":", 2, "no such file"},
		{id + ":absent", dir, 2, "no such file"},
		{id + ":d/a", dir + "/absent/", 2, "no such file"},
		{dir + "/big", id + ":absent/x", 2, "no such file"},
		{dir + "/big", "0123456789abcdef:", 2, "0123456789abcdef"},
		{id + ":fifo", dir, 2, "FIFO"},
		{dir, dir, 2, "exactly one side"},
		{dir + "/big", id + ":/etc", 2, "permission denied"},
		{id + ":d", dir, 2, "permission denied"},
		{dir + "/big", id + ":", 1, "no space"},
	} {
		cmd := ctl(t, "cp", c.from, c.to)
		said, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.status || !strings.Contains(string(said), c.says) {
			t.Errorf("%+v: %v: %s", c, cmd.ProcessState, said)
		}
	}
}
