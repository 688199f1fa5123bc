//go:build fleet && linux

package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/worker"
)

// shared is the real daemon, without the work of other tests in its status.
type shared struct {
	*client.Client
	// uploads has the id of each file that was uploaded.
	uploads chan api.FileID
}

func (d *shared) Status(ctx context.Context) (*api.HostStatus, error) {
	status, err := d.Client.Status(ctx)
	if err == nil {
		status.Queue, status.Cores.Total = api.QueueStatus{BatchShare: status.Queue.BatchShare}, 4
	}
	return status, err
}

func (d *shared) Upload(ctx context.Context, r io.Reader) (api.File, error) {
	file, err := d.Client.Upload(ctx, r)
	d.uploads <- file.ID
	return file, err
}

func newShared(t *testing.T) *shared {
	d := &shared{Client: client.New("", worker.DaemonOptions()...), uploads: make(chan api.FileID, 1000)}
	t.Cleanup(d.Close)
	return d
}

func (r *rig) realWorker() *shared {
	r.t.Helper()
	d := newShared(r.t)
	r.work("real", d)
	return d
}

func program(source string) map[string]api.Source {
	return map[string]api.Source{"main.c": api.Text("#include <stdio.h>\n#include <unistd.h>\nint main(void) {" + source + "}")}
}

// counting is a submission that prints the size of its input.
func counting(tests ...api.Test) api.Submission {
	return api.Submission{
		Language: "c", Problem: api.Problem{Tests: tests},
		Files: program(`static char b[65536]; long n = 0, k; while ((k = read(0, b, sizeof b)) > 0) n += k; printf("%ld\n", n);`),
	}
}

func sized(input api.Source, size int) api.Test {
	return api.Test{Input: input, Answer: api.Text(fmt.Sprintln(size))}
}

// outline leaves out of events what differs from run to run.
func (r *rig) outline(events iter.Seq2[api.Event, error]) (lines []string) {
	r.t.Helper()
	for event, err := range events {
		r.check(err)
		line := string(event.Kind)
		switch event.Kind {
		case api.EventCompiled:
			line += " " + string(event.Compile.Status)
		case api.EventTest:
			line += fmt.Sprint(" ", event.Test.Name, " ", event.Test.Verdict, event.Test.Difference)
		case api.EventDone:
			p := event.Report
			line += fmt.Sprint(" ", p.Verdict, p.Score, p.MaxScore, p.Passed, p.Total, p.Language, p.Limits, len(p.Tests))
		}
		lines = append(lines, line)
	}
	// A daemon tells of the queue once for each place, and so perhaps never.
	return slices.DeleteFunc(lines, func(line string) bool { return line == string(api.EventQueued) })
}

func TestEventsAreThoseOfTheLocalClient(t *testing.T) {
	r := newRig(t)
	local := r.realWorker()
	wrong := counting(sized(api.Text("a"), 1), sized(api.Text("ab"), 3), sized(api.Text(""), 0))
	broken := wrong
	broken.Files = program("no C")
	for verdict, s := range map[api.Verdict]api.Submission{api.VerdictWrongAnswer: wrong, api.VerdictCompileError: broken} {
		id := r.submit(s)
		live := r.outline(r.Events(r.ctx, id))
		late := r.outline(r.Events(r.ctx, id))
		accepted, err := local.Submit(r.ctx, s)
		r.check(err)
		if want := r.outline(local.Events(r.ctx, accepted.ID)); !slices.Equal(live, want) || !slices.Equal(late, want) {
			t.Errorf("live %q\nlate %q\nwant %q", live, late, want)
		}
		report := r.wait(id, verdict)
		there, err := local.Report(r.ctx, report.HostSubmission)
		r.check(err)
		if report.Host != "real" || there.Verdict != verdict {
			t.Errorf("the host is %q, where the verdict is %s", report.Host, there.Verdict)
		}
	}
	r.untilEmpty()
}

func TestRequestsAndReportsLargerThanAMessage(t *testing.T) {
	r := newRig(t)
	r.realWorker()
	// JSON may write "<" in six bytes, so the first is at its largest while still inline.
	for _, size := range []int{127 << 10, 3 << 20} {
		r.wait(r.submit(counting(sized(api.Text(strings.Repeat("<", size)), size))), api.VerdictAccepted)
	}
	// A fake's report repeats the name.
	name := strings.Repeat("n", 4<<20)
	image := api.Image{Digest: api.ImageDigest("sha256:" + strings.Repeat("a", 64)), Tags: []string{"only:here"}}
	g := quick(1)
	g.images = []api.Image{image}
	r.work("imaged", g)
	report := r.wait(r.submit(named(name, func(s *api.Submission) { s.Image = "only:here" })), api.VerdictAccepted)
	if report.HostSubmission != name {
		t.Errorf("%d bytes came back of %d", len(report.HostSubmission), len(name))
	}
}

func TestExecuteReturnsALongOutput(t *testing.T) {
	r := newRig(t)
	r.realWorker()
	stdin, err := r.Upload(r.ctx, strings.NewReader("300000 "+t.Name()))
	r.check(err)
	result, err := r.Execute(r.ctx, api.Execution{
		Language: "c", Stdin: api.Stored(stdin.ID),
		Files: program(`int n; scanf("%d", &n); while (n--) puts("123456789"); fputs("short", stderr); fputs("file", fopen("out", "w"));`), Collect: []string{"out"},
	})
	r.check(err)
	for want, output := range map[string]api.Output{
		strings.Repeat("123456789\n", 300000): result.Run.Stdout, "short": result.Run.Stderr, "file": {ID: result.Run.Files["out"].ID},
	} {
		if got := r.readAll(r.OpenOutput(r.ctx, output)); string(got) != want {
			t.Errorf("read %d bytes, want %d", len(got), len(want))
		}
	}
}

func (r *rig) readAll(content io.ReadCloser, err error) []byte {
	r.t.Helper()
	r.check(err)
	data, err := io.ReadAll(content)
	r.check(errors.Join(err, content.Close()))
	return data
}

func TestEndingExecuteKillsTheProgram(t *testing.T) {
	r := newRig(t)
	local := r.realWorker()
	running := func() bool {
		status, err := local.Client.Status(r.ctx)
		r.check(err)
		return slices.ContainsFunc(status.Queue.Tenants, func(l api.TenantLoad) bool { return l.Tenant == t.Name() && l.Running > 0 })
	}
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := r.Execute(ctx, api.Execution{
			Language: "c", Files: program("pause();"), Tenant: t.Name(), Limits: api.Limits{Wall: api.Duration(2 * patience)},
		})
		ended <- err
	}()
	r.until("it runs", running)
	cancel()
	if err := receive(r, ended); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	r.until("it has ended", func() bool { return !running() })
	r.untilEmpty()
}

func TestJudgeReportsProgressAndCarriesNameAndLabels(t *testing.T) {
	r := newRig(t)
	local := r.realWorker()
	s := counting(sized(api.Text("a"), 1), sized(api.Text("ab"), 2))
	s.Problem.Name, s.Labels = "count", map[string]string{"round": "1"}
	var kinds []api.EventKind
	report, err := r.Judge(r.ctx, s, client.WithProgress(func(e api.Event) { kinds = append(kinds, e.Kind) }))
	r.check(err)
	if got := fmt.Sprint(kinds); !strings.HasSuffix(got, "running compiled test test done]") {
		t.Errorf("got the events %s", got)
	}
	record, err := local.Record(r.ctx, report.HostSubmission)
	r.check(err)
	if record.Problem != s.Problem.Name || record.Labels != api.NewLabelSet(s.Labels) {
		t.Errorf("got %+v", record.Filing)
	}
	r.untilEmpty()
}

func TestAProblemsNetworkReachesTheHost(t *testing.T) {
	r := newRig(t)
	local := r.realWorker()
	s := counting(sized(api.Text("a"), 1))
	s.Problem.Network = api.NetworkUnix
	report, err := r.Judge(r.ctx, s)
	r.check(err)
	judged, err := local.Request(r.ctx, report.HostSubmission)
	r.check(err)
	if judged.Problem.Network != api.NetworkUnix {
		t.Errorf("the host got the network %q", judged.Problem.Network)
	}
}

func TestEveryTaskTypeIsJudgedOnAFleet(t *testing.T) {
	r := newRig(t)
	r.realWorker()
	script := func(text string) api.Program {
		return api.Program{Language: api.LanguageScript, Files: map[string]api.Source{"run": api.Text(text).AsExecutable()}}
	}
	managed := counting(sized(api.Text("abc"), 3))
	managed.Problem.Interactor = &api.Interactor{Kind: api.CheckerCMS, Program: script(`cat >$2; read n <$1; [ $n = 3 ] && echo 1`)}
	twoSteps := counting(sized(api.Text("abc"), 0))
	twoSteps.Problem.TwoSteps = true
	outputs := api.Submission{Language: api.LanguageOutput, Files: map[string]api.Source{"1.txt": api.Text("7")}, Problem: api.Problem{
		Tests:  []api.Test{{Group: "g", Input: api.Text(""), Answer: api.Text("8"), OutputName: "1.txt"}},
		Groups: []api.Group{{Name: "g", Rule: api.RuleCustom}}, Scorer: new(script("echo AC 1")),
	}}
	for _, s := range []api.Submission{managed, twoSteps, outputs} {
		r.wait(r.submit(s), api.VerdictAccepted)
	}
}
