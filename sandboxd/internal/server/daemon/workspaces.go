package daemon

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (d *daemon) openWorkspaces() {
	d.workspaces = workspace.New(workspace.Config{
		Host:     workspace.Containers{Monitor: d.monitor, Setup: func() *boxes.Setup { return d.current.Load().judge.Runner.Setup }},
		Settings: d.workspacePolicy, Queue: d.queue, Images: d.runner.Acquire, Log: d.log,
		Policies: func() runner.Policies { return d.current.Load().judge.Runner.Policies },
		Networks: func(name api.Network) (*egress.Network, error) { return d.currentNetworks().Lookup(name) },
	})
	d.closers = append(d.closers, func() error {
		d.workspaces.Close()
		return nil
	})
}
