package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sandboxd/sandboxd/client/api"
)

const nameRunc = "runc run"

func measureWorkspaces(ctx context.Context, b *bench) error {
	// The first one starts the spawner and borrows a core, which then stays borrowed.
	if _, err := b.workspaceWith(ctx, api.WorkspaceSpec{}, "true"); err != nil {
		return err
	}
	var made []string
	tidy := func() (err error) {
		for _, id := range made {
			err = errors.Join(err, b.sandboxd.DeleteWorkspace(ctx, id))
		}
		made = nil
		return err
	}
	maker := func(name string, runs int, create func() (string, error)) *series {
		return &series{name: name, clients: 1, runs: runs, tidy: tidy, start: func(int) (usage, error) {
			id, err := create()
			made = append(made, id)
			return usage{}, err
		}}
	}
	creates, forks := b.scaled(100), b.scaled(20)
	all := []*series{maker(nameSandboxd, creates, func() (string, error) { return b.workspaceWith(ctx, api.WorkspaceSpec{}, "true") })}
	if b.runc != "" {
		start, err := b.prepareRunc(ctx)
		if err != nil {
			return err
		}
		all = append(all, &series{name: nameRunc, clients: 1, runs: creates, start: start})
	}
	if err := b.interleave(ctx, all, 2, max(1, creates/2)); err != nil {
		return err
	}
	b.report.targets = append(b.report.targets,
		compare("workspace: create to first output", all, nameRunc, medianLatency, ms).within(100, 50, " ms"),
		compare("the same, over runc", all, nameRunc, medianLatency, ms).ceilings(1.5, 1))

	for _, lab := range []struct{ name, script string }{
		{"running fork of 100 MiB in 1 file", "head -c 100M /dev/urandom >file"},
		{"running fork of 100 MiB in 6,400 files", "head -c 100M /dev/urandom | split -b 16K -a 3"},
	} {
		source, err := b.workspaceWith(ctx, api.WorkspaceSpec{}, lab.script)
		if err != nil {
			return err
		}
		s := maker(lab.name, forks, func() (string, error) { return b.fork(ctx, source) })
		if err := errors.Join(b.interleave(ctx, []*series{s}, 1, forks), b.sandboxd.DeleteWorkspace(ctx, source)); err != nil {
			return err
		}
		all = append(all, s)
		b.report.targets = append(b.report.targets,
			target{name: lab.name, format: ms, figure: s.latency.median(), reference: math.NaN()}.within(400, 200, " ms"))
	}

	t := newTable("A new workspace runs `echo`, and runc an empty program. Blocks of 2 take turns.", "", "runs", "median", "p99")
	for _, s := range all {
		t.add(s.name, fmt.Sprint(s.runs), ms(s.latency.median()), ms(s.latency.percentile(99)))
	}
	b.report.table(t)
	return nil
}

// workspaceWith makes a workspace and runs a script in it, followed by an echo.
func (b *bench) workspaceWith(ctx context.Context, spec api.WorkspaceSpec, script string) (string, error) {
	w, err := b.sandboxd.CreateWorkspace(ctx, spec)
	if err != nil {
		return "", err
	}
	return w.ID, b.runIn(ctx, w.ID, "sh", "-ec", script+"; echo ready")
}

// runIn runs a command that must succeed and print something.
func (b *bench) runIn(ctx context.Context, id string, argv ...string) error {
	result, err := b.sandboxd.Exec(ctx, id, api.Command{Argv: argv})
	if err == nil && (result.Status != api.StatusOK || result.Stdout == nil || result.Stdout.Size == 0) {
		err = fmt.Errorf("%q in a workspace: %s", argv, result.Message)
	}
	return err
}

func (b *bench) fork(ctx context.Context, source string) (string, error) {
	w, err := b.sandboxd.ForkWorkspace(ctx, source, api.WorkspaceFork{})
	if err != nil {
		return "", err
	}
	if w.Usage.Disk < 100*api.MiB {
		err = fmt.Errorf("the fork holds only %v", w.Usage.Disk)
	}
	return w.ID, err
}
