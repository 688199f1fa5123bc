package daemon

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (d *daemon) openWorkspaces() (err error) {
	host := container.Host{Monitor: d.monitor, Setup: func() *boxes.Setup { return d.current.Load().judge.Runner.Setup }}
	if d.workspaces, err = workspace.Open(workspace.Config{
		StateDir: stateDir, Host: workspace.Containers{Host: host}, Settings: d.workspacePolicy, Queue: d.queue, Room: d.room, Log: d.log,
		Images: func(field, ref string) (workspace.Image, error) {
			image, err := d.runner.Acquire(field, ref)
			if err != nil {
				return nil, err
			}
			return image.(workspace.Image), nil // The runner hands on what the image store gave it.
		},
		Policies: func() runner.Policies { return d.current.Load().judge.Runner.Policies },
		Networks: func(name api.Network) (*egress.Network, error) { return d.currentNetworks().Lookup(name) },
	}); err != nil {
		return err
	}
	d.closers = append(d.closers, func() error {
		d.workspaces.Close()
		return nil
	})
	return nil
}
