package journal

import (
	"log/slog"
	"maps"
	"testing"

	"github.com/coreos/go-systemd/v22/journal"
)

func TestJournalEntriesHavePrioritiesAndFields(t *testing.T) {
	var (
		message    string
		priorities []journal.Priority
		fields     map[string]string
	)
	log := slog.New(journalHandler{level: slog.LevelInfo, send: func(m string, p journal.Priority, f map[string]string) error {
		message, priorities, fields = m, append(priorities, p), f
		return nil
	}})
	log.Debug("below the level")
	log.Info("a")
	log.Warn("b")
	log.With("priority", "live").WithGroup("run").Error("it failed", "tenant", "a\n\x1b", slog.Group("cpu", "ms", 2))

	if len(priorities) != 3 || [3]journal.Priority(priorities) != [3]journal.Priority{journal.PriInfo, journal.PriWarning, journal.PriErr} {
		t.Errorf("the priorities are %v", priorities)
	}
	if want := `it failed priority=live run.tenant="a\n\x1b" run.cpu.ms=2`; message != want {
		t.Errorf("the message is %s, want %s", message, want)
	}
	want := map[string]string{
		"SYSLOG_IDENTIFIER": "sandboxd", "SANDBOXD_PRIORITY": "live", "SANDBOXD_RUN_TENANT": "a\n\x1b", "SANDBOXD_RUN_CPU_MS": "2",
	}
	if !maps.Equal(fields, want) {
		t.Errorf("the fields are %q", fields)
	}
}
