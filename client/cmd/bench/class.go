package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// classConfig lets a class of workspaces with the default limits run on a small host.
	classConfig                        = "[workspaces]\nmemory_overcommit = 100\ndisk_overcommit = 100\n"
	classSize, idleShells, stoppedOnes = 30, 100, 200
	cpuWindow                          = 3 * time.Second
)

// fillSource writes 1 GiB in 1,024 files if it has an argument, and then prints a line.
const fillSource = `#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
	static char data[1 << 20], name[16];
	for (int i = 0; argc > 1 && i < 1024; i++) {
		memset(data, i, sizeof data);
		sprintf(name, "%d", i);
		FILE *f = fopen(name, "w");
		if (!f || fwrite(data, sizeof data, 1, f) != 1 || fclose(f)) return 1;
	}
	return !fopen("1023", "r") || puts("ready") < 0;
}`

// measureClass runs each part on a daemon of its own.
func measureClass(ctx context.Context, b *bench) error {
	opts := b.options
	if opts.daemon.Config == "" {
		opts.daemon.Config = filepath.Join(b.dir, "class.toml")
		if err := os.WriteFile(opts.daemon.Config, []byte(classConfig), 0o644); err != nil {
			return err
		}
	}
	for _, part := range []func(context.Context, *bench) error{measureClassMemory, measureSharedForks, measureCPUShares} {
		if err := withBench(ctx, opts, b.report, part); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) addTarget(name string, figure, required, aim float64, unit string) {
	format := func(value float64) string { return number("%.1f"+strings.ReplaceAll(unit, "%", "%%"), value) }
	b.report.targets = append(b.report.targets, target{name: name, format: format, figure: figure, reference: math.NaN()}.within(required, aim, unit))
}

// measureClassMemory asks the kernel what the whole host has lost, so that it misses no mount, device or thread.
func measureClassMemory(ctx context.Context, b *bench) error {
	available := func() (float64, error) {
		time.Sleep(2 * time.Second) // The kernel frees namespaces and cgroups late.
		text, err := procField("/proc/meminfo", "MemAvailable")
		size, bad := api.ParseSize(strings.Replace(text, "kB", "KiB", 1))
		return float64(size) / float64(api.MiB), errors.Join(err, bad)
	}
	for _, part := range []struct {
		name          string
		count         int
		required, aim float64
		leave         func(id string) error
	}{
		{"stopped workspaces", b.scaled(stoppedOnes), 100, 50, func(id string) error {
			_, err := b.sandboxd.StopWorkspace(ctx, id)
			return err
		}},
		{"idle shells", b.scaled(idleShells), 2048, 1024, func(id string) error {
			_, err := b.sandboxd.OpenTerminal(ctx, id, api.TerminalSpec{})
			return err
		}},
	} {
		var before float64
		// The first is not counted, since it starts the spawner.
		for i := range part.count + 1 {
			id, err := b.workspaceWith(ctx, api.WorkspaceSpec{Tenant: part.name}, "true")
			if err == nil {
				err = part.leave(id)
			}
			if err == nil && i == 0 {
				before, err = available()
			}
			if err != nil {
				return err
			}
		}
		after, err := available()
		if err != nil {
			return err
		}
		b.addTarget(fmt.Sprintf("host memory for %d %s", part.count, part.name), before-after, part.required, part.aim, " MiB")
	}
	return nil
}

func measureSharedForks(ctx context.Context, b *bench) error {
	image, err := b.importFiller(ctx)
	if err != nil {
		return err
	}
	source, err := b.sandboxd.CreateWorkspace(ctx, api.WorkspaceSpec{Image: image, Limits: api.WorkspaceLimits{Disk: 2 * api.GiB}})
	if err != nil {
		return err
	}
	stop := func() error {
		_, err := b.sandboxd.StopWorkspace(ctx, source.ID)
		return err
	}
	if err := errors.Join(b.runIn(ctx, source.ID, "/fill", "now"), stop()); err != nil {
		return err
	}
	committed, err := b.sandboxd.CommitWorkspace(ctx, source.ID)
	if err != nil {
		return err
	}
	fork := func() (*api.Workspace, error) { return b.sandboxd.ForkWorkspace(ctx, source.ID, api.WorkspaceFork{}) }
	t := newTable("A workspace holds 1 GiB in 1,024 files. Each figure ends with the output of a first command.", "", "runs", "median", "p99")
	for _, way := range []struct {
		name string
		make func() (*api.Workspace, error)
	}{
		{"resume", func() (*api.Workspace, error) { return source, nil }},
		{"fork of 1 GiB, stopped", fork},
		{"new workspace on 1 GiB, committed", func() (*api.Workspace, error) {
			return b.sandboxd.CreateWorkspace(ctx, api.WorkspaceSpec{Image: string(committed.Digest)})
		}},
	} {
		var last *api.Workspace
		s := &series{name: way.name, clients: 1, runs: b.scaled(50), start: func(int) (_ usage, err error) {
			if last, err = way.make(); err == nil {
				err = b.runIn(ctx, last.ID, "/fill")
			}
			return usage{}, err
		}, tidy: func() error {
			if last == source {
				return stop()
			}
			return b.sandboxd.DeleteWorkspace(ctx, last.ID)
		}}
		if err := b.interleave(ctx, []*series{s}, 0, s.runs); err != nil {
			return err
		}
		t.add(s.name, fmt.Sprint(s.runs), ms(s.latency.median()), ms(s.latency.percentile(99)))
		b.report.targets = append(b.report.targets, target{name: s.name, format: ms, figure: s.latency.median(), reference: math.NaN()}.within(100, 50, " ms"))
	}
	b.report.table(t)
	start := time.Now()
	for range classSize {
		if _, err := fork(); err != nil {
			return err
		}
	}
	b.addTarget(fmt.Sprintf("%d forks of 1 GiB, left stopped", classSize), time.Since(start).Seconds()*1000, 3000, 1000, " ms")
	return nil
}

// importFiller returns an image that holds nothing but /fill.
func (b *bench) importFiller(ctx context.Context) (string, error) {
	built, err := b.build(ctx, "gcc", "fill", fillSource)
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(built.program)
	if err != nil {
		return "", err
	}
	return b.importImage(ctx, "fill", program)
}

// measureCPUShares expects all workspaces to share one core, as they do by default.
func measureCPUShares(ctx context.Context, b *bench) error {
	spin := func(all ...api.WorkspaceLimits) (percents []float64, err error) {
		var ids []string
		for _, limits := range all {
			id, err := b.workspaceWith(ctx, api.WorkspaceSpec{Limits: limits}, "for i in 1 2 3; do (while :; do :; done) & done")
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
			defer func() { _ = b.sandboxd.DeleteWorkspace(ctx, id) }() // Or it goes with the daemon.
		}
		percents = make([]float64, len(ids))
		for _, sign := range []float64{-1, 1} {
			for i, id := range ids {
				w, err := b.sandboxd.Workspace(ctx, id)
				if err != nil {
					return nil, err
				}
				percents[i] += sign * 100 * w.Usage.CPU.Std().Seconds() / cpuWindow.Seconds()
			}
			if sign < 0 {
				time.Sleep(cpuWindow)
			}
		}
		return percents, nil
	}
	shares, err := spin(api.WorkspaceLimits{CPUWeight: 100}, api.WorkspaceLimits{CPUWeight: 300})
	if err != nil {
		return err
	}
	limited, err := spin(api.WorkspaceLimits{CPUPercent: 25})
	if err != nil {
		return err
	}
	b.report.line("Busy workspaces with the weights 100 and 300 get %.1f%% and %.1f%% of a core. One that is limited to 25%% gets %.1f%%.",
		shares[0], shares[1], limited[0])
	b.addTarget("error of a CPU share of 25%", math.Abs(100*shares[0]/(shares[0]+shares[1])-25), 5, 2, "%")
	b.addTarget("error of a CPU limit of 25%", math.Abs(limited[0]-25), 5, 2, "%")
	return nil
}
