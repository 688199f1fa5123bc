package daemon

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/execution"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
)

// openJudging builds the parts that stand on the boxes.
func (d *daemon) openJudging() error {
	limits, err := d.Capacity.FitLimits(d.Config.Limits, d.Config.Files.MaxSize)
	if err != nil {
		return err
	}
	d.runner = &runner.Runner{
		Monitor: d.monitor, Store: d.store, Queue: d.queue, Policies: d.Policies, Limits: limits, Log: d.log,
		OnRun: d.metrics.Run, Setup: d.monitor.AdoptSetup(protocol.FirstSetup),
		Images: d.acquireImage, Stocks: runner.NewStocks(d.monitor, d.log), Networks: egress.NewSet(d.Config.Networks),
	}
	if reason := d.started.NoCounter; reason != "" {
		d.runner.NoCounter = errors.New(reason)
	}
	d.closers = append(d.closers, d.runner.Stocks.Close)
	if err := d.runner.KeepPlainBoxes(); err != nil {
		return err
	}
	const scratch = "scratch"
	if err := trial.ClearScratch(scratch); err != nil {
		return err
	}
	catalog, err := language.Restore(d.Languages, d.runner.Setup.OpenTool)
	if err != nil {
		return err
	}
	var toolchains string
	if shared := d.started.ToolchainCache; shared != nil {
		toolchains = fmt.Sprintf("/proc/self/fd/%d", shared.Fd())
	}
	d.builder, err = build.New(build.Config{
		Catalog: catalog, Runner: d.runner, Dir: "cache", Log: d.log,
		ToolchainDir: toolchains, WarmAhead: d.Config.Languages.WarmAhead, OnLookup: d.metrics.Build,
	})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, func() error {
		d.builder.Close()
		return nil
	})
	for _, image := range d.images.List() {
		d.builder.WarmImage(image.Digest)
	}
	host, err := d.describeHost()
	if err != nil {
		return err
	}
	judging := &judge.Judge{Runner: d.runner, Builder: d.builder, Scratch: scratch}
	d.current.Store(&generation{cfg: d.Config, judge: judging, grants: d.Grants, languages: d.Languages})
	d.submissions = submissions.New(submissions.Config{
		Accept:   d.accept,
		Resume:   d.resume,
		Records:  d.records,
		Store:    d.store,
		Queue:    d.queue,
		PinImage: d.pinImage,
		Separate: d.Config.Access.SeparateCallers,
		Host:     host,
		OnDone:   d.metrics.Submission,
		Log:      d.log,
	})
	d.closers = append(d.closers, func() error {
		d.submissions.Close()
		return nil
	})
	if err := d.submissions.Recover(); err != nil {
		return err
	}
	d.openRetention()
	return nil
}

func (d *daemon) accept(s *api.Submission) (submissions.Case, error) {
	j := d.current.Load().judge
	if s.Run != nil {
		return execution.Service{Runner: j.Runner, Builder: j.Builder}.Accept(s)
	}
	return j.Accept(s)
}

func (d *daemon) resume(s *api.Submission, limits records.Limits) (submissions.Case, error) {
	j := d.current.Load().judge
	if s.Run != nil {
		j = j.Under(limits)
		return execution.Service{Runner: j.Runner, Builder: j.Builder}.Resume(s)
	}
	return j.Resume(s, limits)
}

// describeHost returns what every record says of this daemon.
func (d *daemon) describeHost() (api.Environment, error) {
	var host unix.Utsname
	if err := unix.Uname(&host); err != nil {
		return api.Environment{}, fmt.Errorf("uname: %w", err)
	}
	return api.Environment{
		Host: unix.ByteSliceToString(host.Nodename[:]), Kernel: unix.ByteSliceToString(host.Release[:]), DaemonVersion: d.version,
	}, nil
}
