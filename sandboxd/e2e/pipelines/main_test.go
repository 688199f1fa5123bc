// Package pipelines_test runs real programs joined by pipes, through a daemon's socket.
package pipelines_test

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

//go:embed testdata/peer.c
var peerSource string

var (
	daemon *harness.Daemon
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if daemon, err = harness.Launch(""); err != nil {
		return 0, err
	}
	if code = m.Run(); code != 0 {
		fmt.Fprintf(os.Stderr, "the daemon's log ends with:\n%s", daemon.Log())
	}
	return code, daemon.Close()
}

// peer runs a part of testdata/peer.c.
func peer(t *testing.T, part string) api.Run {
	t.Helper()
	return api.Run{Argv: append([]string{"./peer"}, strings.Fields(part)...), Files: map[string]api.Source{"peer": daemon.Compiled(t, peerSource)}}
}

func shell(script string) api.Run { return api.Run{Argv: []string{"sh", "-c", script}} }

func pipe(from, fromFD, to, toFD int) api.Pipe {
	return api.Pipe{From: api.Endpoint{Run: from, FD: fromFD}, To: api.Endpoint{Run: to, FD: toFD}}
}

// chain is a | b.
func chain(a, b api.Run) api.Pipeline {
	return api.Pipeline{Runs: []api.Run{a, b}, Pipes: []api.Pipe{pipe(0, 1, 1, 0)}}
}

// dialogue joins each run's output to the other's input.
func dialogue(a, b api.Run) api.Pipeline {
	return api.Pipeline{Runs: []api.Run{a, b}, Pipes: []api.Pipe{pipe(0, 1, 1, 0), pipe(1, 1, 0, 0)}}
}

// expect runs a pipeline with patient limits and checks each run's status.
func expect(t *testing.T, pipeline api.Pipeline, want ...api.Status) *api.PipelineResult {
	t.Helper()
	pipeline.Runs = slices.Clone(pipeline.Runs)
	for i, run := range pipeline.Runs {
		pipeline.Runs[i] = harness.Patient(run)
	}
	result, err := daemon.Client.RunPipeline(t.Context(), pipeline)
	harness.Must(t, err)
	for i, status := range want {
		if result.Results[i].Status != status {
			t.Fatalf("run %d: want %s, got %s", i, status, harness.Describe(result.Results[i]))
		}
	}
	return result
}

func wantOutput(t *testing.T, result api.Result, want string) {
	t.Helper()
	if text := result.Stdout.Text; text == nil || *text != want {
		t.Errorf("want the output %q, got %s", want, harness.Describe(result))
	}
}
