package service

import (
	"log/slog"
	"maps"
	"strings"
	"testing"

	"github.com/coreos/go-systemd/v22/journal"
)

func TestAStatusCannotCarryAnotherAssignment(t *testing.T) {
	if got := statusLine("bad\nREADY=1\r\x1b"); got != "STATUS=bad; READY=1  " {
		t.Errorf("got %q", got)
	}
	if got := statusLine(strings.Repeat("𝄞", 5000)); len(got) > 4000 {
		t.Errorf("a status has %d bytes", len(got))
	}
}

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
