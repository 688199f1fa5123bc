package pipeline_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/monitortest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/pipeline"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRunner(t testing.TB) *runner.Runner {
	t.Helper()
	files := must(store.Open(t.TempDir(), store.Options{}))
	t.Cleanup(func() { _ = files.Close() })
	return &runner.Runner{Monitor: monitortest.Start(t, nil), Store: files, Limits: config.Default().Limits, Log: slog.New(slog.DiscardHandler)}
}

// dialogue joins two shell scripts, each one's output to the other's input.
func dialogue(t testing.TB, runs *runner.Runner, a, b string) pipeline.Plan {
	t.Helper()
	var plan pipeline.Plan
	for i, script := range []string{a, b} {
		job := must(runs.Prepare(&api.Run{
			Argv:   []string{"sh", "-c", script},
			Limits: api.Limits{CPU: api.Duration(10 * time.Second)},
		}))
		t.Cleanup(job.Close)
		plan.Members = append(plan.Members, pipeline.Member{Job: job})
		plan.Links = append(plan.Links, pipeline.Link{Pipe: api.Pipe{
			From: api.Endpoint{Run: i, FD: 1}, To: api.Endpoint{Run: 1 - i, FD: 0},
		}})
	}
	return plan
}

func expect(t testing.TB, plan pipeline.Plan, want ...api.Status) pipeline.Result {
	t.Helper()
	result := pipeline.Execute(t.Context(), plan)
	for i, status := range want {
		if got := result.Outcomes[i]; got.Status != status {
			t.Fatalf("member %d: want %s, got %s: %s", i, status, got.Status, got.Message)
		}
	}
	return result
}

const ok = api.StatusOK

func TestATapSeesBytesBeforeTheirAnswer(t *testing.T) {
	plan := dialogue(t, newRunner(t), `for i in 1 2 3; do echo q$i; read a; done; echo bye`, `for i in 1 2 3; do read q; echo a$i; done`)
	said := make(chanWriter, 16)
	plan.Links[0].Tap, plan.Links[1].Tap = said, said
	expect(t, plan, ok, ok)
	close(said)
	var all strings.Builder
	for text := range said {
		all.WriteString(text)
	}
	if want := "q1\na1\nq2\na2\nq3\na3\nbye\n"; all.String() != want {
		t.Errorf("the taps saw %q, want %q", all.String(), want)
	}
}

type chanWriter chan string

func (c chanWriter) Write(p []byte) (int, error) {
	c <- string(p)
	return len(p), nil
}

func TestARelayChangesNoOutcome(t *testing.T) {
	runs := newRunner(t)
	for _, c := range []struct {
		name, a, b string
		want       api.Status
		tapped     int
		earlyEOF   bool
	}{
		{"bulk", "head -c 1000000 /dev/zero", "test $(wc -c) = 1000000", ok, 1000000, false},
		{"never read", "head -c 1000000 /dev/zero", "true", ok, 1000000, false},
		{"closed output", "echo x; exec >&-; read reply", "exec sort", ok, 2, true},
		{"deadlock", "echo x; read reply", "read x; read y", api.StatusWallLimit, 2, false},
		{"reopened both ways", "exec 3</dev/stdout 4>/dev/stdin; read x <&3", "exec 3>/dev/stdin; read x", api.StatusWallLimit, 0, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var tap, back bytes.Buffer
			direct, relayed := dialogue(t, runs, c.a, c.b), dialogue(t, runs, c.a, c.b)
			relayed.Links[0].Tap, relayed.Links[1].Tap = &tap, &back
			for _, plan := range []pipeline.Plan{direct, relayed} {
				result := expect(t, plan, c.want, c.want)
				if result.EarlyEOF[0] != c.earlyEOF || result.Deadlock != (c.want != ok) || slices.Contains(result.Stopped, true) {
					t.Errorf("early EOF %v, deadlock %v, stopped %v", result.EarlyEOF, result.Deadlock, result.Stopped)
				}
			}
			if tap.Len() != c.tapped {
				t.Errorf("the tap saw %d bytes, want %d", tap.Len(), c.tapped)
			}
		})
	}
}

func TestMembersStoppedByOnEndNeverSeeTheEOF(t *testing.T) {
	plan := dialogue(t, newRunner(t), "read x", "exit 43")
	plan.OnEnd = func(member int, _ runner.Outcome) bool {
		time.Sleep(50 * time.Millisecond) // An EOF passed on too soon would now show.
		return member == 1
	}
	result := expect(t, plan, api.StatusCancelled, api.StatusRuntimeError)
	if !slices.Equal(result.Stopped, []bool{true, false}) || !slices.Equal(result.Order, []int{1, 0}) {
		t.Errorf("stopped %v, order %v", result.Stopped, result.Order)
	}
}

func TestOneInternalErrorEndsAll(t *testing.T) {
	plan := dialogue(t, newRunner(t), "exec sleep 1000", "true")
	plan.Members[1].At.Harvest = func(*boxes.Box) error { return errors.New("the disk broke") }
	if result := expect(t, plan, api.StatusCancelled, api.StatusInternalError); !result.Stopped[0] {
		t.Error("the sleeper is not marked as stopped")
	}
}

func TestNoMemberStartsBeforeAllHaveABox(t *testing.T) {
	plan := dialogue(t, newRunner(t), "true", "true")
	var firstEnded bool
	ended := make(chan struct{})
	plan.Members[0].At.Ended = func() { close(ended) }
	plan.Members[1].At.Watch = func(*boxes.Box) {
		select {
		case <-ended:
			firstEnded = true
		case <-time.After(200 * time.Millisecond):
		}
	}
	result := expect(t, plan, ok, ok)
	if firstEnded || result.Deadlock || slices.Contains(result.EarlyEOF, true) {
		t.Errorf("ran early %v, deadlock %v, early EOF %v", firstEnded, result.Deadlock, result.EarlyEOF)
	}
}

func TestExecuteLeavesNoPipeOpen(t *testing.T) {
	runs := newRunner(t)
	plan := dialogue(t, runs, "readlink /proc/self/fd/0 >&2; head -c 200000 /dev/zero", "readlink /proc/self/fd/0 >&2")
	plan.Links[0].Tap = new(bytes.Buffer)
	for _, outcome := range expect(t, plan, ok, ok).Outcomes {
		name := strings.TrimSpace(*outcome.Stderr.Text)
		for _, fd := range must(os.ReadDir("/proc/self/fd")) {
			if target, err := os.Readlink("/proc/self/fd/" + fd.Name()); err == nil && target == name {
				t.Errorf("%s is still open", name)
			}
		}
	}
}

// BenchmarkDeadlock has a target of 200 ms.
func BenchmarkDeadlock(b *testing.B) {
	plan := dialogue(b, newRunner(b), "read x", "read x")
	for b.Loop() {
		expect(b, plan, api.StatusWallLimit, api.StatusWallLimit)
	}
}
