package main

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/boxes"
	"github.com/sandboxd/sandboxd/seccomp"
)

// openNumbered comes before the first run, so that each box finds its UID free.
func (d *daemon) openNumbered() {
	cfg := d.cfg.Isolate
	cfg.Root = d.cfg.IsolateRoot()
	// These judges run their compilers in the same boxes. The policy is built in.
	filter, _ := d.policies.Get(seccomp.Compile)
	d.numbered = boxes.Open(boxes.Config{
		Isolate: cfg, UIDs: d.uids, Pool: d.pool, Queue: d.queue, Filter: filter, Log: d.log,
		Max: func() api.Limits { return d.current.Load().judge.Runner.Limits.Max },
	})
	d.closers = append(d.closers, d.numbered.Close)
}
