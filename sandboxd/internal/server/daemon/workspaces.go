package daemon

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (d *daemon) openWorkspaces() {
	d.workspaces = workspace.New(workspace.Config{
		Host: workspace.Containers{Monitor: d.monitor}, Settings: d.workspacePolicy, Queue: d.queue,
		Images: d.runner.Acquire, Policies: d.Policies, Log: d.log,
		Networks: func(name api.Network) (*egress.Network, error) { return d.currentNetworks().Lookup(name) },
	})
	d.closers = append(d.closers, func() error {
		d.workspaces.Close()
		return nil
	})
}
