package main

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
)

// openJudging builds the parts that stand on the boxes.
func (d *daemon) openJudging() error {
	limits, err := fitLimits(d.cfg.Limits, d.capacity, d.cfg.Files.MaxSize)
	if err != nil {
		return err
	}
	d.runner = &runner.Runner{
		Pool: d.pool, Root: d.root, Store: d.store, Queue: d.queue, Policies: d.policies, Limits: limits, Log: d.log,
		OnRun: d.metrics.Run, NoCounter: isolate.CanCountInstructions(),
		Images: d.acquireImage, Stocks: runner.NewStocks(d.pool, d.log), Networks: d.networks,
	}
	d.closers = append(d.closers, d.runner.Stocks.Close)
	scratch := filepath.Join(d.cfg.StateDir, "scratch")
	err = trial.ClearScratch(scratch)
	if err != nil {
		return err
	}
	d.builder, err = build.New(build.Config{
		Catalog: d.languages, Runner: d.runner, Dir: filepath.Join(d.cfg.StateDir, "cache"), Log: d.log,
		ToolchainDir: d.opts.toolchainCache, OnLookup: d.metrics.Build,
	})
	if err != nil {
		return err
	}
	host, err := describeHost()
	if err != nil {
		return err
	}
	judging := &judge.Judge{Runner: d.runner, Builder: d.builder, UIDs: d.uids, Scratch: scratch}
	d.current.Store(&generation{cfg: d.cfg, judge: judging, grants: d.grants})
	d.submissions = submissions.New(submissions.Config{
		Accept: func(s *api.Submission) (submissions.Case, error) { return d.current.Load().judge.Accept(s) },
		Resume: func(s *api.Submission, limits records.Limits) (submissions.Case, error) {
			return d.current.Load().judge.Resume(s, limits)
		},
		Records:  d.records,
		Store:    d.store,
		Queue:    d.queue,
		PinImage: d.pinImage,
		Separate: d.cfg.Access.SeparateCallers,
		Host:     host,
		OnDone:   d.metrics.Submission,
		Log:      d.log,
	})
	d.closers = append(d.closers, func() error {
		d.submissions.Close()
		d.builder.Close()
		return nil
	})
	if err := d.submissions.Recover(); err != nil {
		return err
	}
	d.openRetention()
	return nil
}

// openRecords follows the store, whose lock shuts other daemons out.
func (d *daemon) openRecords() (err error) {
	if d.records, err = records.Open(d.cfg.StateDir); err == nil {
		d.closers = append(d.closers, d.records.Close)
	}
	return err
}

// describeHost returns what every record says of this daemon.
func describeHost() (api.Environment, error) {
	var host unix.Utsname
	if err := unix.Uname(&host); err != nil {
		return api.Environment{}, fmt.Errorf("uname: %w", err)
	}
	return api.Environment{
		Host: unix.ByteSliceToString(host.Nodename[:]), Kernel: unix.ByteSliceToString(host.Release[:]), DaemonVersion: buildVersion(),
	}, nil
}
