// Package systemd is the daemon's side of systemd's protocols: socket activation,
// notifications and the watchdog. Without systemd each does nothing.
//
//	listener, err := systemd.Inherited() // nil unless socket-activated
//	manager := systemd.Manager{Log: log}
//	manager.Ready("Serving")
//	go manager.Watchdog(ctx, probe)
package systemd

import (
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode"

	"github.com/coreos/go-systemd/v22/daemon"
)

// maxStatusRunes keeps a notification within the 4096 bytes that systemd reads.
const maxStatusRunes = 900

// Manager tells the service manager how the daemon is doing.
type Manager struct {
	Log *slog.Logger
}

// Status sets the line that systemctl status shows.
func (m Manager) Status(status string) { m.send(statusLine(status)) }

// Ready says that starting or reloading is over.
func (m Manager) Ready(status string) { m.send(daemon.SdNotifyReady + "\n" + statusLine(status)) }

// Reloading says that a reload has begun. Ready must follow, whatever comes of it.
func (m Manager) Reloading() {
	m.send(daemon.SdNotifyReloading + "\n" + daemon.SdNotifyMonotonicUsec() + statusLine("Reloading the configuration"))
}

// Stopping says that the daemon will exit, and asks not to be killed within the given time.
func (m Manager) Stopping(status string, within time.Duration) {
	m.send(fmt.Sprintf("%s\nEXTEND_TIMEOUT_USEC=%d\n%s", daemon.SdNotifyStopping, within.Microseconds(), statusLine(status)))
}

func (m Manager) send(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		m.Log.Warn("cannot notify systemd", "error", err)
	}
}

// statusLine keeps text on one line, where it cannot pass for another assignment.
func statusLine(text string) string {
	return fmt.Sprintf("STATUS=%.*s", maxStatusRunes, strings.Map(func(c rune) rune {
		if unicode.IsPrint(c) {
			return c
		}
		return ' '
	}, strings.ReplaceAll(text, "\n", "; ")))
}
