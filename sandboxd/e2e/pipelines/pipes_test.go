package pipelines_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const ok = api.StatusOK

func TestAManagerTalksToTwoSolutionsThroughNamedDescriptors(t *testing.T) {
	solution := shell(`read n </dev/fd/3; echo $((2 * n)) >/dev/fd/47; id -u`)
	result := expect(t, api.Pipeline{
		Runs:  []api.Run{peer(t, "manager"), solution, solution},
		Pipes: []api.Pipe{pipe(0, 3, 1, 3), pipe(1, api.MaxFD, 0, 4), pipe(0, 5, 2, 3), pipe(2, api.MaxFD, 0, 6)},
	}, ok, ok, ok)
	wantOutput(t, result.Results[0], "84\n")
	if a, b := *result.Results[1].Stdout.Text, *result.Results[2].Stdout.Text; a == b {
		t.Errorf("both solutions ran as %q", a)
	}
}

func TestARunThatEndsBecauseOfEOFAlwaysComesSecond(t *testing.T) {
	rounds := 1000
	if harness.Guest() {
		rounds = 6
	}
	for round := range rounds {
		first := round % 2
		runs, want := make([]api.Run, 2), []api.Status{api.StatusRuntimeError, api.StatusRuntimeError}
		runs[first], runs[1-first] = peer(t, "reject"), peer(t, "crash-on-eof")
		result := expect(t, dialogue(runs[0], runs[1]), want...)
		if !slices.Equal(result.Order, []int{first, 1 - first}) || result.Results[first].ExitCode != 43 {
			t.Fatalf("round %d: run %d should have ended first, but the order is %v", round, first, result.Order)
		}
	}
}

func TestOutputThatIsNeverReadHarmsNobody(t *testing.T) {
	writer := shell("head -c 10485760 /dev/zero")
	writer.Limits.Output = 16 * api.MiB
	expect(t, chain(writer, shell("true")), ok, ok)
}

func TestAnEndlessWriterWithNoReaderMeetsItsOutputLimit(t *testing.T) {
	writer := shell("exec yes")
	writer.Limits.Output = api.MiB
	result := expect(t, chain(writer, shell("head -n 1")), api.StatusOutputLimit, ok)
	wantOutput(t, result.Results[1], "y\n")
}

func TestAReaderThatClosesItsInputDoesNotBlockTheWriter(t *testing.T) {
	pipeline := chain(shell("head -c 500000 /dev/zero; echo done >&3"), shell("exec <&-; cat <&3"))
	pipeline.Pipes = append(pipeline.Pipes, pipe(0, 3, 1, 3))
	wantOutput(t, expect(t, pipeline, ok, ok).Results[1], "done\n")
}

func TestClosingTheOutputLetsThePeerReply(t *testing.T) {
	producer := shell(`printf 'b\na\n'; exec >&-; read first; test "$first" = a`)
	expect(t, dialogue(producer, api.Run{Argv: []string{"sort"}}), ok, ok)
}

func TestAnOutputMovedToAnotherNumberIsStillOpen(t *testing.T) {
	expect(t, dialogue(peer(t, "moved-output"), peer(t, "read")), ok, ok)
}

func TestTheLargestPipelineRunsOnAnyHost(t *testing.T) {
	pipeline := api.Pipeline{Runs: []api.Run{shell("echo through")}}
	for i := 1; i < api.MaxPipelineRuns; i++ {
		pipeline.Runs = append(pipeline.Runs, api.Run{Argv: []string{"cat"}, Limits: api.Limits{Memory: 16 * api.MiB}})
		pipeline.Pipes = append(pipeline.Pipes, pipe(i-1, 1, i, 0))
	}
	result := expect(t, pipeline, slices.Repeat([]api.Status{ok}, api.MaxPipelineRuns)...)
	wantOutput(t, result.Results[api.MaxPipelineRuns-1], "through\n")
	if !slices.IsSorted(result.Order) {
		t.Errorf("the order is %v", result.Order)
	}
}

func TestEachRunHasItsOwnCoreWhenThereAreEnough(t *testing.T) {
	run := shell("grep Cpus_allowed_list /proc/self/status")
	result := expect(t, api.Pipeline{Runs: []api.Run{run, run}}, ok, ok)
	a, b := *result.Results[0].Stdout.Text, *result.Results[1].Stdout.Text
	if cores := daemon.Status(t).Cores.Total; (a != b) != (cores > 1) {
		t.Errorf("with %d cores the runs had %q and %q", cores, a, b)
	}
}

func TestHangingUpEndsEveryRun(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	sleeper := shell("exec sleep 1000")
	sleeper.Limits.Wall = api.Duration(2 * harness.Patience())
	done := make(chan error, 1)
	go func() {
		_, err := daemon.Client.RunPipeline(ctx, dialogue(sleeper, sleeper))
		done <- err
	}()
	wantBusy := func(want bool) {
		harness.Eventually(t, func() error {
			if status := daemon.Status(t); (status.Cores.Busy > 0) != want || (status.Boxes.LeasedUIDs > 0) != want {
				return errors.New("the cores and UIDs in use have not changed")
			}
			return nil
		})
	}
	wantBusy(true)
	hangUp()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantBusy(false)
}

func TestABadPipelineIsRefusedByField(t *testing.T) {
	for field, spoil := range map[string]func(*api.Pipeline){
		"runs":                func(p *api.Pipeline) { p.Runs = make([]api.Run, api.MaxPipelineRuns+1) },
		"pipes":               func(p *api.Pipeline) { p.Pipes = make([]api.Pipe, api.MaxPipes+1) },
		"priority":            func(p *api.Pipeline) { p.Priority = "urgent" },
		"runs[1].argv":        func(p *api.Pipeline) { p.Runs[1].Argv = nil },
		"runs[1].argv[0]":     func(p *api.Pipeline) { p.Runs[1].Argv = []string{"\xff"} },
		"runs[0].tenant":      func(p *api.Pipeline) { p.Runs[0].Tenant = "a" },
		"runs[1].stdin":       func(p *api.Pipeline) { p.Runs[1].Stdin = api.Text("") },
		"runs[0].limits.cpus": func(p *api.Pipeline) { p.Runs[0].Limits.CPUs = 100000 },
		"pipes[0].to.run":     func(p *api.Pipeline) { p.Pipes[0].To.Run = 2 },
		"pipes[0].from.run":   func(p *api.Pipeline) { p.Pipes[0].From.Run = -1 },
		"pipes[0].from.fd":    func(p *api.Pipeline) { p.Pipes[0].From.FD = 0 },
		"pipes[0].to.fd":      func(p *api.Pipeline) { p.Pipes[0].To.FD = api.MaxFD + 1 },
		"pipes[1].to":         func(p *api.Pipeline) { p.Pipes = append(p.Pipes, pipe(0, 3, 1, 0)) },
	} {
		pipeline := chain(shell("true"), shell("true"))
		spoil(&pipeline)
		_, err := daemon.Client.RunPipeline(t.Context(), pipeline)
		if refusal, refused := errors.AsType[*api.Error](err); !refused || refusal.Field != field || refusal.Code != api.CodeInvalidRequest {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
