package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Patient fills in the time limits that a run leaves open, so that a loaded or
// emulated machine cannot change its status.
func Patient(run api.Run) api.Run {
	run.Limits.CPU = cmp.Or(run.Limits.CPU, api.Duration(Patience()/2))
	run.Limits.Wall = cmp.Or(run.Limits.Wall, api.Duration(Patience()))
	return run
}

// Run runs a program with Patient limits. A refusal ends the test.
func (d *Daemon) Run(t testing.TB, run api.Run) api.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience())
	defer cancel()
	result, err := d.Client.Run(ctx, Patient(run))
	Must(t, err)
	return *result
}

// Lines runs a program that must succeed, and returns its lines of output.
func (d *Daemon) Lines(t testing.TB, run api.Run) []string {
	t.Helper()
	result := d.Run(t, run)
	WantStatus(t, result, api.StatusOK)
	return strings.Split(strings.TrimSuffix(result.Stdout.String(), "\n"), "\n")
}

// WantLines runs a program that must succeed and print exactly these lines. A
// wanted line may give alternatives, as in "EROFS or EACCES".
func (d *Daemon) WantLines(t testing.TB, run api.Run, want ...string) {
	t.Helper()
	got := d.Lines(t, run)
	matches := func(got, want string) bool { return slices.Contains(strings.Split(want, " or "), got) }
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("%s\n got %q\nwant %q", strings.Join(run.Argv, " "), got, want)
	}
}

// WantStatus ends the test unless the result has this status.
func WantStatus(t testing.TB, result api.Result, want api.Status) {
	t.Helper()
	if result.Status != want {
		t.Fatalf("want %s, got %s", want, Describe(result))
	}
}

// Describe sums a result up for a failure message.
func Describe(r api.Result) string {
	return fmt.Sprintf("%s (%q), exit code %d, signal %d, usage %+v, stdout %.200q, stderr %.1000q",
		r.Status, r.Message, r.ExitCode, r.Signal, r.Usage, r.Stdout.String(), r.Stderr.String())
}

// Upload stores content.
func (d *Daemon) Upload(t testing.TB, content io.Reader) api.FileID {
	t.Helper()
	file, err := d.Client.Upload(context.Background(), content)
	Must(t, err)
	return file.ID
}

// Download returns stored content.
func (d *Daemon) Download(t testing.TB, id api.FileID) string {
	t.Helper()
	body, err := d.Client.Download(context.Background(), id)
	Must(t, err)
	defer func() { _ = body.Close() }()
	content, err := io.ReadAll(body)
	Must(t, err)
	return string(content)
}

// Pending is a run in the background.
type Pending struct {
	// Disconnect drops the run's connection. The end of the test does so too.
	Disconnect func()

	daemon *Daemon
	token  string
	done   chan struct{}
	result *api.Result
	err    error
}

// Begin starts a run of Load or Probe without waiting for it.
func (d *Daemon) Begin(t testing.TB, run api.Run) *Pending {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pending{Disconnect: cancel, daemon: d, token: rand.Text(), done: make(chan struct{})}
	// The token tells this run's process from every other.
	run.Argv = append(slices.Clone(run.Argv), "say", p.token)
	go func() {
		defer close(p.done)
		p.result, p.err = d.Client.Run(ctx, Patient(run))
	}()
	t.Cleanup(func() {
		cancel()
		<-p.done
	})
	return p
}

// Hold starts a run that ends in a "pause" step, and returns once it is there.
// Only a disconnect or the daemon ends it: its wall limit outlasts Eventually.
func (d *Daemon) Hold(t testing.TB, run api.Run) (*Pending, Process) {
	t.Helper()
	run.Limits.Wall = api.Duration(Patience() + 30*time.Second)
	p := d.Begin(t, run)
	var paused Process
	Eventually(t, func() error {
		select {
		case <-p.done:
			t.Fatalf("the run ended before it paused: %+v, %v", p.result, p.err)
		default:
		}
		for _, process := range p.Processes() {
			if process.paused() {
				paused = process
				return nil
			}
		}
		return fmt.Errorf("%q has not paused", run.Argv)
	})
	return p, paused
}

// Processes lists the run's live processes.
func (p *Pending) Processes() []Process {
	return slices.DeleteFunc(p.daemon.Descendants(), func(process Process) bool {
		return !strings.Contains(process.Read("cmdline"), p.token)
	})
}

// Wait returns the run's outcome.
func (p *Pending) Wait() (*api.Result, error) {
	<-p.done
	return p.result, p.err
}
