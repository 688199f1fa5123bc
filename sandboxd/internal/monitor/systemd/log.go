package systemd

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/coreos/go-systemd/v22/journal"
)

// Stderr returns standard error, with each line marked as an error if that leads to the journal.
func Stderr() io.Writer {
	if ok, err := journal.StderrIsJournalStream(); ok && err == nil {
		return markedLines{}
	}
	return os.Stderr
}

type markedLines struct{}

func (markedLines) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		fmt.Fprintf(os.Stderr, "<%d>%s", journal.PriErr, line)
	}
	return len(p), nil
}
