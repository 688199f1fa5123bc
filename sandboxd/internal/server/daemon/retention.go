package daemon

import (
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/backup"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/retention"
)

// openRetention comes after the self-test, which stores a file: a daemon must be
// able to start on a disk that is down to its reserve.
func (d *daemon) openRetention() {
	d.keeper = retention.New(retention.Config{
		Settings: d.Config.Retention, Store: d.store, Records: d.records, Builds: currentBuilder{d.builder, d}, Separate: d.Config.Access.SeparateCallers,
		Cancel: d.submissions.CancelTenant, Journal: "erasing", Log: d.log,
	})
	d.keeper.Start()
	d.closers = append(d.closers, func() error {
		d.keeper.Close()
		return nil
	})
}

func (d *daemon) backupSource() backup.Source {
	return backup.Source{Records: d.records, Store: d.store, Images: d.images, ImagesDir: imagesDir, KeepRecords: d.keeper.KeepRecords, Log: d.log}
}
