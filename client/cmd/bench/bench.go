package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
)

// bench is what a scenario works with. Each gets a new daemon, so that its
// figures do not depend on the scenarios before it.
type bench struct {
	options
	report   *report
	sandboxd sandboxd
	pid      int
	// goJudge is nil unless it takes part.
	goJudge *goJudge
	// dir is for the scenario's programs and files.
	dir  string
	undo *undo
}

func withBench(ctx context.Context, opts options, r *report, use func(context.Context, *bench) error) (err error) {
	b := &bench{options: opts, report: r, undo: new(undo)}
	defer func() { err = errors.Join(err, b.undo.run()) }()
	if b.dir, err = os.MkdirTemp("", "sandboxd-bench-"); err != nil {
		return err
	}
	b.undo.add(func() error { return os.RemoveAll(b.dir) })
	// A peer may reach the programs after it has given up root.
	if err := os.Chmod(b.dir, 0o711); err != nil {
		return err
	}
	daemon, err := private.Start(ctx, opts.daemon)
	if err != nil {
		return err
	}
	b.undo.add(daemon.Stop)
	b.sandboxd, b.pid = sandboxd{client.New(daemon.Socket())}, daemon.PID()
	defer b.sandboxd.Close()
	if opts.goJudgeAddress.IsValid() {
		b.goJudge = newGoJudge(nameGoJudge, opts.goJudgeAddress, b.undo)
	}
	return use(ctx, b)
}

// scaled shrinks or grows a count that goes with the default of -runs.
func (b *bench) scaled(count int) int { return max(1, count*b.runs/defaultRuns) }

// settle waits until the daemon has torn down its used boxes and replaced them.
func (b *bench) settle(ctx context.Context) (api.BoxStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for lastReady := -1; ; time.Sleep(10 * time.Millisecond) {
		status, err := b.sandboxd.Status(ctx)
		if err != nil {
			return api.BoxStatus{}, fmt.Errorf("wait for the daemon to be idle: %w", err)
		}
		if status.Boxes.Active == 0 && status.Boxes.Ready == lastReady {
			return status.Boxes, nil
		}
		lastReady = status.Boxes.Ready
	}
}
