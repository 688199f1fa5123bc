package main

import (
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
	"github.com/sandboxd/sandboxd/seccomp"
)

// openWorkspaces cannot fail: a host that has no workspaces still serves runs.
func (d *daemon) openWorkspaces() {
	var host workspace.Host
	own, err := seccomp.Workspace()
	if err != nil {
		d.log.Warn("this host cannot have workspaces", "error", err)
		host = workspace.Unsupported{Reason: err}
	} else {
		containers := container.NewHost(container.Config{Cgroups: d.cgroups, UIDs: d.uids, CopyFilter: own, Log: d.log})
		d.closers = append(d.closers, containers.Close)
		host = workspace.Containers{Host: containers}
	}
	d.workspaces = workspace.New(workspace.Config{
		Host: host, Settings: d.workspacePolicy, Queue: d.queue, Root: d.root, Images: d.runner.Acquire, Log: d.log,
		Filter:   workspaceFilters(own, d.policies),
		Networks: func(name api.Network) (*egress.Network, error) { return d.currentNetworks().Lookup(name) },
	})
	d.closers = append(d.closers, func() error {
		d.workspaces.Close()
		return nil
	})
}

// workspaceFilters finds the policy that a workspace names, which is own if it names none.
func workspaceFilters(own *seccomp.Filter, policies *seccomp.Set) func(name string) (*seccomp.Filter, error) {
	return func(name string) (*seccomp.Filter, error) {
		if name == "" {
			return own, nil
		}
		if filter, ok := policies.Get(name); ok {
			return filter.Unsupervised(), nil
		}
		return nil, &api.Error{Code: api.CodeInvalidRequest, Field: "seccomp", Message: fmt.Sprintf(
			"seccomp: there is no policy %.80q; leave it out, or choose from %s", name, strings.Join(policies.Names(), ", "))}
	}
}
