package trial

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/runner"
)

// data is content for a box: what a run wrote, or else what the request gave.
// The zero value is empty content.
type data struct {
	spool  *spool
	source api.Source
}

func (d data) asSource() api.Source {
	if d.source.IsZero() {
		return api.Text("")
	}
	return d.source
}

// launch gathers what one box is given. The first error waits for prepare.
type launch struct {
	run    api.Run
	at     runner.Placement
	job    *runner.Job
	opened []*os.File
	err    error
}

func (l *launch) open(s *spool) *os.File {
	file, err := s.open()
	if err == nil {
		l.opened = append(l.opened, file)
	} else if l.err == nil {
		l.err = fmt.Errorf("reopen an output: %w", err)
	}
	return file
}

func (l *launch) setStdin(d data) {
	if d.spool != nil {
		l.at.Stdin = l.open(d.spool)
		return
	}
	l.run.Stdin = d.asSource()
	l.run.Stdin.Executable, l.run.Stdin.Writable = false, false
}

// addFile places d in the box, in place of any of the program's own files that is in the way.
func (l *launch) addFile(name string, d data) {
	l.vacate(name)
	switch {
	case d.spool == nil:
		if l.run.Files == nil {
			l.run.Files = map[string]api.Source{}
		}
		l.run.Files[name] = d.asSource()
	case d.spool.file == nil:
		l.at.Files = append(l.at.Files, isolate.File{Name: name, Content: d.spool.reader()})
	default:
		l.at.Files = append(l.at.Files, isolate.File{Name: name, Shared: l.open(d.spool)})
	}
}

func (l *launch) vacate(name string) {
	maps.DeleteFunc(l.run.Files, func(other string, _ api.Source) bool { return overlap(name, other) })
}

// overlap reports whether one box cannot have files of both names.
func overlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return strings.HasPrefix(b, a) && (len(a) == len(b) || b[len(a)] == '/')
}

func (l *launch) prepare(runs *runner.Runner) error {
	if l.err == nil {
		l.job, l.err = runs.Prepare(&l.run)
	}
	return l.err
}

func (l *launch) execute(ctx context.Context, runs *runner.Runner) (runner.Outcome, error) {
	if err := l.prepare(runs); err != nil {
		return runner.Outcome{}, err
	}
	return l.job.Execute(ctx, l.at), nil
}

func (l *launch) close() {
	if l.job != nil {
		l.job.Close()
	}
	for _, file := range l.opened {
		_ = file.Close() // It was only read.
	}
}
