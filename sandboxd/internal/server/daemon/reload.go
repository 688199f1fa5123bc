package daemon

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/execution"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/pipeline"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
)

// generation is the configuration in force, with the judge and runner that apply
// its limits, languages and profiles. It never changes. A run keeps the generation that
// accepted it, and a submission the one that began to judge it, with the limits in its record.
type generation struct {
	cfg       config.Config
	judge     *judge.Judge
	grants    []server.Grant
	languages []language.Located
}

// currentRunner and currentPipelines hand each request to the newest generation.
type (
	currentRunner    struct{ d *daemon }
	currentPipelines struct{ d *daemon }
)

func (c currentRunner) Run(ctx context.Context, run *api.Run) (api.Result, error) {
	return c.d.current.Load().judge.Runner.Run(ctx, run)
}

func (c currentPipelines) Run(ctx context.Context, p *api.Pipeline) (api.PipelineResult, error) {
	return pipeline.Service{Runner: c.d.current.Load().judge.Runner}.Run(ctx, p)
}

// workspacePolicy returns the policy in force, with its limits fitted to the host.
func (d *daemon) workspacePolicy() config.Workspaces {
	return d.Capacity.workspacePolicy(d.current.Load().cfg)
}

// currentNetworks returns the networks in force. A box keeps the one that it looked up.
func (d *daemon) currentNetworks() *egress.Set { return d.current.Load().judge.Runner.Networks }

// reload applies what the loader has read, and reports the outcome to the log and systemd.
func (d *daemon) reload(read protocol.Signal) {
	applied, pending, err := d.reconfigure(read)
	runtime.GC() // This releases the setups that no work uses any more; see boxes.Setup.
	if err != nil {
		d.log.Error("reload failed; the old configuration stays in force", "error", err)
		d.notify(protocol.Notify{Ready: true, Status: statusServing + " with the old configuration; reload failed: " + err.Error()})
		return
	}
	d.log.Info("reloaded", "changed", strings.Join(applied, ","))
	status := statusServing
	if len(pending) > 0 {
		d.log.Warn("some changes need a restart", "keys", strings.Join(pending, ","))
		status += "; restart to apply " + strings.Join(pending, ", ")
	}
	d.notify(protocol.Notify{Ready: true, Status: status})
}

// reconfigure applies all that can change live, or on an error nothing. It returns
// the keys that it changed and those that wait for a restart.
func (d *daemon) reconfigure(read protocol.Signal) (applied, pending []string, err error) {
	if read.Failure != "" {
		return nil, nil, errors.New(read.Failure)
	}
	setup := d.monitor.AdoptSetup(read.Setup)
	loaded, err := decodeSettings(read.Settings)
	if err != nil {
		return nil, nil, err
	}
	catalog, err := language.Restore(loaded.Languages, setup.OpenTool)
	if err != nil {
		return nil, nil, err
	}
	old := d.current.Load()
	cfg := withLiveKeys(old.cfg, loaded.Config)
	runs := *old.judge.Runner
	runs.Setup, runs.Policies, runs.Networks = setup, loaded.Policies, egress.NewSet(cfg.Networks)
	if runs.Limits, err = d.Capacity.FitLimits(cfg.Limits, cfg.Files.MaxSize); err != nil {
		return nil, nil, err
	}
	if _, err := cfg.Workspaces.Fit(d.Capacity.Memory, cfg.Limits); err != nil {
		return nil, nil, err
	}
	// The old stocks go first, because the monitor bounds how many there are.
	old.judge.Runner.DropBoxes()
	if err = runs.KeepPlainBoxes(); err == nil {
		err = d.queue.Reconfigure(d.Capacity.queueConfig(cfg))
	}
	if err != nil {
		runs.DropBoxes()
		return nil, nil, errors.Join(err, old.judge.Runner.KeepPlainBoxes())
	}
	next := &generation{cfg: cfg, judge: old.judge.With(&runs), grants: loaded.Grants, languages: loaded.Languages}
	next.judge.Builder = old.judge.Builder.Reloaded(&runs, catalog)
	d.current.Store(next)
	for _, image := range d.images.List() {
		next.judge.Builder.WarmImage(image.Digest)
	}
	d.level.Set(cfg.LogLevel)
	d.keeper.Reconfigure(cfg.Retention)

	applied = slices.Concat(config.Changes(old.cfg, cfg), next.changedFiles(old))
	slices.Sort(applied)
	return slices.Compact(applied), config.Changes(cfg, loaded.Config), nil
}

// withLiveKeys returns cfg with those keys from next that need no restart.
func withLiveKeys(cfg, next config.Config) config.Config {
	cfg.LogLevel, cfg.Limits, cfg.Service = next.LogLevel, next.Limits, next.Service
	cfg.Retention = next.Retention
	cfg.Networks, cfg.Seccomp, cfg.Rootfs, cfg.Languages.Dir = next.Networks, next.Seccomp, next.Rootfs, next.Languages.Dir
	cfg.Queue = cfg.Queue.WithLiveKeys(next.Queue)
	cfg.Workspaces = cfg.Workspaces.WithLiveKeys(next.Workspaces)
	return cfg
}

// changedFiles names the keys that point to files which are not as they were in old.
func (g *generation) changedFiles(old *generation) []string {
	var keys []string
	if !maps.Equal(old.judge.Runner.Policies, g.judge.Runner.Policies) {
		keys = append(keys, "seccomp.profiles")
	}
	if !reflect.DeepEqual(old.languages, g.languages) {
		keys = append(keys, "languages.dir")
	}
	return keys
}

// currentExecutions hands each request to the newest generation.
type currentExecutions struct{ d *daemon }

func (c currentExecutions) Execute(ctx context.Context, e *api.Execution) (api.ExecutionResult, error) {
	judge := c.d.current.Load().judge
	return execution.Service{Runner: judge.Runner, Builder: judge.Builder}.Execute(ctx, e)
}
