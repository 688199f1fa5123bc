package systemd

import (
	"context"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// probesPerPeriod is high so that a probe may take nearly the whole period, or
// several may fail, before a busy daemon is taken for a stuck one.
const probesPerPeriod = 8

// Watchdog feeds systemd's watchdog each time that probe succeeds, until ctx ends.
// It returns at once if the unit has no watchdog.
func (m Manager) Watchdog(ctx context.Context, probe func(context.Context) error) {
	period, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		m.Log.Error("cannot feed the watchdog", "error", err)
	}
	if period == 0 {
		return
	}
	tick := time.NewTicker(max(period/probesPerPeriod, time.Millisecond))
	defer tick.Stop()
	for {
		attempt, cancel := context.WithTimeout(ctx, period)
		err := probe(attempt)
		cancel()
		if err == nil {
			m.send(daemon.SdNotifyWatchdog)
		} else if ctx.Err() == nil {
			m.Log.Warn("the daemon does not answer, so the watchdog is not fed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
