package main

import (
	"path/filepath"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/trial"
)

// The bounds on what submissions keep in memory.
const (
	maxUnfinishedBytes = 512 * api.MiB
	maxReports         = 20000
	maxReportBytes     = 256 * api.MiB
)

// openJudging builds the parts that stand on the boxes.
func (d *daemon) openJudging() error {
	limits, err := fitLimits(d.cfg.Limits, d.queue.Stats().Total, d.cfg.Files.MaxSize)
	if err != nil {
		return err
	}
	d.runner = &runner.Runner{
		Pool: d.pool, Root: d.root, Store: d.store, Queue: d.queue, Policies: d.policies, Limits: limits, Log: d.log,
	}
	scratch := filepath.Join(d.cfg.StateDir, "scratch")
	err = trial.ClearScratch(scratch)
	if err != nil {
		return err
	}
	d.builder, err = build.New(build.Config{
		Catalog: d.languages, Runner: d.runner, Dir: filepath.Join(d.cfg.StateDir, "cache"), Log: d.log,
		ToolchainDir: d.opts.toolchainCache,
	})
	if err != nil {
		return err
	}
	judging := &judge.Judge{Runner: d.runner, Builder: d.builder, UIDs: d.uids, Scratch: scratch}
	d.current.Store(&generation{cfg: d.cfg, judge: judging})
	d.submissions = submissions.New(submissions.Config{
		Accept:     func(s *api.Submission) (submissions.Case, error) { return d.current.Load().judge.Accept(s) },
		Archive:    submissions.NewMemory(maxReports, maxReportBytes),
		Cores:      d.queue.Stats().Total,
		MaxWaiting: d.cfg.Queue.MaxWaiting,
		MaxBytes:   maxUnfinishedBytes,
		Log:        d.log,
	})
	d.closers = append(d.closers, func() error {
		d.submissions.Close()
		d.builder.Close()
		return nil
	})
	return nil
}
