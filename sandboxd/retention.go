package main

import (
	"path/filepath"

	"github.com/sandboxd/sandboxd/sandboxd/internal/state/retention"
)

// openRetention comes after the self-test, which stores a file: a daemon must be
// able to start on a disk that is down to its reserve.
func (d *daemon) openRetention() {
	d.keeper = retention.New(retention.Config{
		Settings: d.cfg.Retention, Store: d.store, Records: d.records, Builds: d.builder, Separate: d.cfg.Access.SeparateCallers,
		Cancel: d.submissions.CancelTenant, Journal: filepath.Join(d.cfg.StateDir, "erasing"), Log: d.log,
	})
	d.keeper.Start()
	d.closers = append(d.closers, func() error {
		d.keeper.Close()
		return nil
	})
}
