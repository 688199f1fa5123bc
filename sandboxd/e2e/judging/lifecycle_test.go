package judging_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// follow reads events until one of that kind, and returns the kinds that it saw.
func follow(t *testing.T, d *harness.Daemon, id string, until api.EventKind) string {
	t.Helper()
	var seen []string
	for event, err := range d.Client.Events(patient(t), id) {
		harness.Must(t, err)
		if seen = append(seen, string(event.Kind)); event.Kind == until {
			break
		}
	}
	return strings.Join(seen, " ")
}

func TestASubmissionIsAcceptedAtOnceOrAnsweredWhenDone(t *testing.T) {
	harness.HostOnly(t)
	body := encode(t, submission(passing(), wrong()))
	for query, status := range map[string]int{"": http.StatusAccepted, "?wait=true": http.StatusOK} {
		reply := shared.HTTP(t, "POST", "/v1/submissions"+query, body)
		var report api.Report
		harness.Must(t, json.Unmarshal([]byte(reply.Body), &report))
		if reply.Code != status || reply.Header.Get("Location") != "/v1/submissions/"+report.ID || report.Total != 2 {
			t.Fatalf("got %+v", reply)
		}
		if status == http.StatusOK {
			want(t, &report, api.VerdictWrongAnswer, "accepted wrong_answer")
		}
		if got := follow(t, shared, report.ID, api.EventDone); got != "queued running compiled test test done" {
			t.Errorf("the events are: %s", got)
		}
	}
}

func TestCancellingKeepsWhatWasDecidedAndFreesTheFiles(t *testing.T) {
	s := submission(passing(), hanging(), passing())
	input := shared.Upload(t, strings.NewReader("ok\n\n"))
	s.Problem.Tests[2].Input = api.Stored(input)
	id := submit(t, shared, s).ID
	follow(t, shared, id, api.EventTest)

	report, err := shared.Client.Report(t.Context(), id)
	harness.Must(t, err)
	if report.State != api.StateRunning || len(report.Tests) != 1 || report.Passed != 1 || report.Verdict != "" {
		t.Errorf("halfway: %s", encode(t, report))
	}
	if err := shared.Client.Delete(t.Context(), input); !errors.Is(err, client.ErrInUse) {
		t.Errorf("deleting an input gave %v", err)
	}
	for range 2 {
		report, err = shared.Client.Cancel(patient(t), id)
		harness.Must(t, err)
		want(t, report, api.VerdictCancelled, "accepted skipped skipped")
	}
	if err := shared.Client.Delete(t.Context(), input); err == nil || !strings.Contains(err.Error(), "record") {
		t.Errorf("only its record should hold the input now, but deleting it gave %v", err)
	}
	wantIdle(t, shared)
}

func TestJudgeCancelsWhenItsContextEndsAndWaitDoesNot(t *testing.T) {
	harness.HostOnly(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	kept := submit(t, shared, submission(hanging())).ID
	follow(t, shared, kept, api.EventCompiled)
	failed := make(chan error, 2)
	go func() {
		_, err := shared.Client.Wait(ctx, kept)
		failed <- err
	}()
	go func() {
		_, err := shared.Client.Judge(ctx, submission(hanging()))
		failed <- err
	}()
	harness.Eventually(t, func() error {
		if s := shared.Status(t); s.Cores.Busy+s.Queue.Waiting != 2 {
			return fmt.Errorf("not both have begun: %+v", s.Cores)
		}
		return nil
	})
	cancel()
	for range 2 {
		if err := <-failed; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	report, err := shared.Client.Report(t.Context(), kept)
	if err != nil || report.State != api.StateRunning {
		t.Errorf("after Wait gave up: %s, %v", encode(t, report), err)
	}
	_, err = shared.Client.Cancel(t.Context(), kept)
	harness.Must(t, err)
	wantIdle(t, shared)
}

func TestAFullQueueRefusesNewSubmissionsAndFailsNone(t *testing.T) {
	harness.HostOnly(t)
	d := harness.Start(t, "[queue]\nmax_waiting = 1\n")
	cores := d.Status(t).Cores.Total
	// Runs take every core and the only place in the queue.
	var runs []*harness.Pending
	for range cores {
		run, _ := d.Hold(t, d.Load(t, "pause", api.Limits{}))
		runs = append(runs, run)
	}
	runs = append(runs, d.Begin(t, d.Load(t, "pause", api.Limits{})))
	harness.Eventually(t, func() error {
		if d.Status(t).Queue.Waiting != 1 {
			return errors.New("no run waits")
		}
		return nil
	})

	s := submission(passing(), passing(), passing())
	var ids []string
	for i := range cores + 1 {
		report := submit(t, d, s)
		if report.State != api.StateQueued || report.Queue.Position != i+1 {
			t.Errorf("got %s", encode(t, report))
		}
		ids = append(ids, report.ID)
	}
	impatient := client.New(d.Socket(), client.WithBackoff(0))
	defer impatient.Close()
	if _, err := impatient.Submit(t.Context(), s); !errors.Is(err, client.ErrQueueFull) {
		t.Errorf("one too many gave %v", err)
	}
	// The others share the first one's build, and must outlive it.
	report, err := d.Client.Cancel(patient(t), ids[0])
	harness.Must(t, err)
	want(t, report, api.VerdictCancelled, "skipped skipped skipped")

	for _, run := range runs {
		run.Disconnect()
	}
	for _, id := range ids[1:] {
		report, err := d.Client.Wait(patient(t), id)
		harness.Must(t, err)
		want(t, report, api.VerdictAccepted, "accepted accepted accepted")
	}
	wantIdle(t, d)
}
