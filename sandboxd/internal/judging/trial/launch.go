package trial

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// data is content for a box: what a run wrote, or else what the request gave.
// The zero value is empty content.
type data struct {
	spool  *spool
	source api.Source
}

// launch gathers what one box is given. The first error is kept, and prepare returns it.
type launch struct {
	runs     *runner.Runner
	run      api.Run
	at       runner.Placement
	job      *runner.Job
	copied   api.Size
	releases []func()
	err      error
}

func (l *launch) setStdin(d data) {
	if d.spool == nil {
		if l.run.Stdin = d.source; d.source.IsZero() {
			l.run.Stdin = api.Text("")
		}
		return
	}
	file, err := d.spool.open()
	if err != nil {
		l.err = cmp.Or(l.err, fmt.Errorf("reopen an output: %w", err))
		return
	}
	l.at.Stdin, l.releases = file, append(l.releases, func() { _ = file.Close() })
}

// addFile gives the box its own copy of d. A read-only mount would be quicker, but
// a program that opens the file for update would then fail on large tests only.
func (l *launch) addFile(name string, d data) {
	if d.spool != nil {
		l.at.Files = append(l.at.Files, boxapi.File{Name: name, Content: d.spool.reader()})
		l.copied += api.Size(d.spool.size)
		return
	}
	content, release, err := l.runs.Store.OpenSource(d.source)
	if err != nil {
		l.err = cmp.Or(l.err, fmt.Errorf("open the content of %q: %w", name, err))
		return
	}
	l.at.Files = append(l.at.Files, boxapi.File{Name: name, Content: content, Executable: d.source.Executable})
	l.copied, l.releases = l.copied+l.runs.Store.SizeOf(d.source), append(l.releases, release)
}

func (l *launch) prepare() error {
	if budget := l.runs.Queue.Memory(); l.err == nil && budget > 0 && l.copied > budget {
		l.err = fmt.Errorf("the test's files have %v, and the daemon's memory budget for copies of them is %v", l.copied, budget)
	}
	if l.err == nil {
		l.job, l.err = l.runs.Prepare(&l.run)
	}
	return l.err
}

func (l *launch) execute(ctx context.Context) (runner.Outcome, error) {
	if err := l.prepare(); err != nil {
		return runner.Outcome{}, err
	}
	return l.job.Execute(ctx, l.at), nil
}

func (l *launch) close() {
	if l.job != nil {
		l.job.Close()
	}
	for _, release := range l.releases {
		release()
	}
}
