package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
)

// firstIsolateBox keeps clear of the low numbers that judges use, within the
// 1,000 boxes of isolate's sample configuration.
const firstIsolateBox = 990

// peers are the other sandboxes that take part. Those that do not are zero.
type peers struct {
	goJudgeAddress               netip.AddrPort
	isolate, nsjail, bwrap, runc string
	// settings are the variables that named them, as NAME=value.
	settings []string
}

func findPeers(getenv func(string) string) (p peers, err error) {
	if text := getenv("BENCH_GO_JUDGE"); text != "" {
		if p.goJudgeAddress, err = loopback(text); err != nil {
			return p, fmt.Errorf("BENCH_GO_JUDGE: %w", err)
		}
		p.settings = append(p.settings, "BENCH_GO_JUDGE="+text)
	}
	for _, binary := range []struct {
		variable string
		path     *string
	}{{"BENCH_ISOLATE", &p.isolate}, {"BENCH_NSJAIL", &p.nsjail}, {"BENCH_BWRAP", &p.bwrap}, {"BENCH_RUNC", &p.runc}} {
		if text := getenv(binary.variable); text != "" {
			if *binary.path, err = exec.LookPath(text); err != nil {
				return p, fmt.Errorf("%s: %w", binary.variable, err)
			}
			p.settings = append(p.settings, binary.variable+"="+filepath.Base(text))
		}
	}
	return p, nil
}

// commandLinePeers start a process for each run.
func (b *bench) commandLinePeers() []contender {
	var all []contender
	if b.isolate != "" {
		all = append(all, isolate{b.isolate, false, b.undo}, isolate{b.isolate, true, b.undo})
	}
	if b.nsjail != "" {
		all = append(all, wrapper{"nsjail", b.nsjail, nsjailFlags})
	}
	if b.bwrap != "" {
		all = append(all, wrapper{"bubblewrap", b.bwrap, bwrapFlags})
	}
	return all
}

// wrapper is a sandbox that is one command, and shows the program as /program.
type wrapper struct {
	label, binary string
	flags         func(job) []string
}

func (w wrapper) name() string { return w.label }

func (w wrapper) prepare(ctx context.Context, j job) (starter, error) {
	args := slices.Concat(w.flags(j), []string{"--", "/program"}, j.args)
	_, err := output(exec.CommandContext(ctx, w.binary, args...))
	return func(int) (usage, error) { return spawn(ctx, exec.Command(w.binary, args...)) }, err
}

func nsjailFlags(j job) []string {
	return []string{
		"--mode", "o", "--quiet", "--user", "65534", "--group", "65534", "--iface_no_lo", "--detect_cgroupv2",
		"--bindmount_ro", "/usr", "--bindmount_ro", j.program + ":/program", "--tmpfsmount", "/tmp",
		"--cgroup_mem_max", fmt.Sprint(int64(memoryLimit)), "--cgroup_pids_max", fmt.Sprint(processLimit),
		"--rlimit_cpu", fmt.Sprint(j.cpuLimit().Seconds()), "--time_limit", fmt.Sprint(wallLimit.Seconds()),
		"--rlimit_fsize", fmt.Sprint(int64(outputLimit / api.MiB)),
	}
}

// bwrapFlags has no limits, because bubblewrap offers none.
func bwrapFlags(j job) []string {
	return []string{
		"--unshare-all", "--die-with-parent", "--cap-drop", "ALL",
		"--ro-bind", "/usr", "/usr", "--ro-bind", j.program, "/program", "--tmpfs", "/tmp", "--proc", "/proc",
	}
}

// isolate runs without cgroups, which is its faster mode. Each client has a box.
type isolate struct {
	binary string
	// fresh makes and removes the box for every run.
	fresh bool
	undo  *undo
}

func (i isolate) name() string {
	if i.fresh {
		return "isolate init+run+cleanup"
	}
	return "isolate --run"
}

func (i isolate) command(client int, args ...string) *exec.Cmd {
	box := firstIsolateBox + client
	if i.fresh {
		box += rateClients
	}
	return exec.Command(i.binary, append([]string{fmt.Sprint("--box-id=", box)}, args...)...)
}

func (i isolate) prepare(ctx context.Context, j job) (starter, error) {
	program, err := os.ReadFile(j.program)
	if err != nil {
		return nil, err
	}
	run := append([]string{
		"--silent", fmt.Sprint("--time=", j.cpuLimit().Seconds()), fmt.Sprint("--wall-time=", wallLimit.Seconds()),
		fmt.Sprint("--mem=", int64(memoryLimit/api.KiB)), fmt.Sprint("--processes=", processLimit),
		fmt.Sprint("--fsize=", int64(outputLimit/api.KiB)), "--run", "--", "./program",
	}, j.args...)
	for client := range rateClients {
		i.undo.add(func() error { return i.command(client, "--cleanup").Run() })
		if err := i.fill(client, program); err != nil {
			return nil, err
		}
		if _, err := output(i.command(client, run...)); err != nil {
			return nil, err
		}
	}
	return func(client int) (usage, error) {
		if !i.fresh {
			return spawn(ctx, i.command(client, run...))
		}
		if err := i.fill(client, program); err != nil {
			return usage{}, err
		}
		used, err := spawn(ctx, i.command(client, run...))
		return used, errors.Join(err, i.command(client, "--cleanup").Run())
	}, nil
}

// fill makes a client's box and puts the program in it.
func (i isolate) fill(client int, program []byte) error {
	dir, err := output(i.command(client, "--init"))
	if err != nil {
		return err
	}
	// Another client's fork would inherit the open file, and make it too busy to execute.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(filepath.Join(dir, "box", "program"), program, 0o755)
}
