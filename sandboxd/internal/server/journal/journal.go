// Package journal makes the server's logger.
package journal

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/go-systemd/v22/journal"
)

const (
	// fieldPrefix keeps attributes apart from the fields that the journal interprets.
	fieldPrefix = "SANDBOXD_"
	// maxFieldName is the journal's bound.
	maxFieldName = 64
)

// NewLogger returns a logger that writes text to standard error or, if that leads
// to the journal, sends entries with priorities and fields there.
func NewLogger(level slog.Leveler) *slog.Logger {
	if ok, err := journal.StderrIsJournalStream(); ok && err == nil && journal.Enabled() {
		return slog.New(journalHandler{level: level, send: sendOrPrint})
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}

func sendOrPrint(message string, priority journal.Priority, fields map[string]string) error {
	err := journal.Send(message, priority, fields)
	if err != nil {
		// The journal reads this prefix on a stream as the priority.
		_, err = fmt.Fprintf(os.Stderr, "<%d>%s\n", priority, message)
	}
	return err
}

type journalHandler struct {
	level slog.Leveler
	send  func(message string, priority journal.Priority, fields map[string]string) error
	// group ends in a dot unless it is empty.
	group string
	pairs []pair
}

type pair struct{ key, value string }

func (h journalHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.level.Level()
}

func (h journalHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.pairs = flatten(slices.Clip(h.pairs), h.group, attrs...)
	return h
}

func (h journalHandler) WithGroup(name string) slog.Handler {
	h.group = within(h.group, name)
	return h
}

// Handle repeats the attributes in the message, which is all that journalctl shows by default.
func (h journalHandler) Handle(_ context.Context, record slog.Record) error {
	pairs := slices.Clip(h.pairs)
	for attr := range record.Attrs {
		pairs = flatten(pairs, h.group, attr)
	}
	words := []string{quoteIf(record.Message, "")}
	fields := map[string]string{"SYSLOG_IDENTIFIER": "sandboxd"}
	for _, p := range pairs {
		words = append(words, quoteIf(p.key, ` ="`)+"="+quoteIf(p.value, ` ="`))
		fields[fieldName(p.key)] = p.value
	}
	return h.send(strings.Join(words, " "), priority(record.Level), fields)
}

func flatten(pairs []pair, group string, attrs ...slog.Attr) []pair {
	for _, attr := range attrs {
		if value := attr.Value.Resolve(); value.Kind() == slog.KindGroup {
			pairs = flatten(pairs, within(group, attr.Key), value.Group()...)
		} else if attr.Key != "" {
			pairs = append(pairs, pair{group + attr.Key, value.String()})
		}
	}
	return pairs
}

func within(group, name string) string {
	if name == "" {
		return group
	}
	return group + name + "."
}

// quoteIf quotes text that has one of the special characters, or an unprintable one.
func quoteIf(text, special string) string {
	if strings.ContainsAny(text, special) || strings.ContainsFunc(text, func(c rune) bool {
		return !strconv.IsPrint(c) || c == '\uFFFD'
	}) {
		return strconv.Quote(text)
	}
	return text
}

func fieldName(key string) string {
	name := fieldPrefix + strings.Map(func(c rune) rune {
		if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, strings.ToUpper(key))
	return name[:min(len(name), maxFieldName)]
}

func priority(level slog.Level) journal.Priority {
	switch {
	case level >= slog.LevelError:
		return journal.PriErr
	case level >= slog.LevelWarn:
		return journal.PriWarning
	case level >= slog.LevelInfo:
		return journal.PriInfo
	default:
		return journal.PriDebug
	}
}
