//go:build fleet && linux

package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
	"github.com/sandboxd/sandboxd/client/internal/fleet/worker"
)

func TestAFailureMovesToAnotherHost(t *testing.T) {
	r := newRig(t)
	broken, busy := holding(1), holding(1)
	broken.fault = "the disk is full"
	r.work("busy", busy)
	r.submit(named("first"))
	receive(r, busy.started)
	r.work("broken", broken)
	id := r.submit(named("job"))
	close(broken.gate)
	receive(r, broken.started)
	// After the two first deliveries, the broken host gets it again, and must give it back.
	r.until("the job has come back twice", func() bool { return r.deliveries() >= 4 })
	close(busy.gate)
	if report := r.wait(id, api.VerdictAccepted); report.Host != "busy" || len(broken.judged()) != 1 {
		t.Errorf("%s judged it, after %d attempts", report.Host, len(broken.judged()))
	}
}

func TestFailuresOnSeveralHostsEndAsAnInternalError(t *testing.T) {
	r := newRig(t)
	var hosts []*fake
	for i := range worker.MaxFailures + 1 {
		f := quick(1)
		f.fault = fmt.Sprint("fault ", i)
		r.work(fmt.Sprint("host", i), f)
		hosts = append(hosts, f)
	}
	report, attempts := r.wait(r.submit(named("job")), api.VerdictInternalError), 0
	for i, f := range hosts {
		tried := len(f.judged())
		reason := fmt.Sprintf("host%d: its submission job ended as internal_error: fault %d", i, i)
		if attempts += tried; tried > 1 || strings.Contains(report.Message, reason) != (tried == 1) {
			t.Errorf("host %d tried %d times, and the message is %q", i, tried, report.Message)
		}
	}
	if attempts != worker.MaxFailures {
		t.Errorf("there were %d attempts", attempts)
	}
	r.untilEmpty()
}

func TestTheOnlyHostTriesAgainAndThenGivesUp(t *testing.T) {
	r := newRig(t)
	f := quick(1)
	f.fault = "broken"
	r.work("a", f)
	if r.wait(r.submit(named("job")), api.VerdictInternalError); len(f.judged()) != worker.MaxFailures {
		t.Errorf("judged %q", f.judged())
	}
}

func TestWhatOneDaemonRefusesAnotherMayJudge(t *testing.T) {
	r := newRig(t)
	small, large := quick(1), holding(1)
	small.refusal = contract.Invalid("problem.limits.memory_bytes", "is above the maximum")
	r.work("large", large)
	r.submit(named("first"))
	receive(r, large.started)
	r.work("small", small)
	id := r.submit(named("job"))
	r.until("it is refused", func() bool { return len(small.judged()) > 0 })
	close(large.gate)
	r.wait(id, api.VerdictAccepted)
}

func TestADaemonThatIsAwayCostsAJobNoAttempt(t *testing.T) {
	r := newRig(t)
	away := quick(1)
	away.refusal = client.ErrNoDaemon
	r.work("away", away)
	id := r.submit(named("job"))
	r.until("it was tried often", func() bool { return len(away.judged()) > worker.MaxFailures })
	r.work("here", quick(1))
	r.wait(id, api.VerdictAccepted)
}

func TestAWorkerThatIsShutOutEnds(t *testing.T) {
	r := newRig(t)
	b, err := broker.Connect(r.ctx, broker.Config{URL: r.url, Resume: client.DefaultResume})
	r.check(err)
	ended := make(chan error, 1)
	go func() {
		ended <- worker.Run(t.Context(), worker.Config{
			Broker: b, Daemon: quick(1), Host: "a", ID: worker.NewID("a", ""), Ready: b.Close, Log: slog.New(slog.DiscardHandler),
			Calibrate: func(context.Context) (time.Duration, error) { return time.Second, nil },
		})
	}()
	if err := receive(r, ended); !errors.Is(err, nats.ErrConnectionClosed) {
		t.Errorf("it ended with %v", err)
	}
}

func TestWithoutAWorkerASubmissionSaysSo(t *testing.T) {
	r := newRig(t, fleet.WithPatience(300*time.Millisecond))
	const why = "no worker is connected"
	report, err := r.Submit(r.ctx, named("job"))
	if r.check(err); report.State != api.StateQueued || !strings.Contains(report.Message, why) {
		t.Errorf("it is %s, with the message %q", report.State, report.Message)
	}
	var messages []string
	var ofEvents error
	for event, err := range r.Events(r.ctx, report.ID) {
		messages, ofEvents = append(messages, event.Message), err
	}
	if !slices.Equal(messages, []string{report.Message, ""}) {
		t.Errorf("the events said %q", messages)
	}
	_, ofWait := r.Wait(r.ctx, report.ID)
	_, ofJudge := r.Judge(r.ctx, named("withdrawn"))
	_, ofExecute := r.Execute(r.ctx, api.Execution{Language: "c"})
	_, ofStatus := r.Status(r.ctx)
	for i, err := range []error{ofEvents, ofWait, ofJudge, ofExecute, ofStatus} {
		if !errors.Is(err, fleet.ErrNoWorker) || !strings.Contains(err.Error(), why) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
	if jobs := r.queued(); jobs != 1 {
		t.Errorf("%d jobs are queued", jobs)
	}
	r.work("a", quick(1))
	r.wait(report.ID, api.VerdictAccepted)
}

func TestAFullQueueRefusesAndRecovers(t *testing.T) {
	r := newRig(t, fleet.WithBackoff(200*time.Millisecond))
	r.reconfigure(workStream, func(c *jetstream.StreamConfig) { c.MaxMsgs, c.MaxMsgsPerSubject = 4, 2 })
	var ids []string
	// The first tenant fills its lane, and the second the queue.
	for _, room := range []int{3, 1} {
		tenant := of(fmt.Sprint(room))
		ids = append(ids, r.submitMany(room, "job", tenant)...)
		if _, err := r.Submit(r.ctx, named("more", tenant), client.WithIdempotencyKey("k")); !errors.Is(err, client.ErrQueueFull) {
			t.Fatalf("after %d it gave %v", len(ids), err)
		}
	}
	r.work("a", quick(1))
	r.waitAll(ids)
	r.wait(r.submit(named("more", of("3")), client.WithIdempotencyKey("k")), api.VerdictAccepted)
}

func TestANewerFormatIsRefused(t *testing.T) {
	r := newRig(t)
	r.reconfigure(workStream, func(c *jetstream.StreamConfig) { c.Metadata["sandboxd_format"] = "2" })
	if _, err := fleet.Connect(r.ctx, r.url); err == nil || !strings.Contains(err.Error(), `has format "2"`) {
		t.Errorf("got %v", err)
	}
}

// This test is not parallel, since it counts the goroutines of the process.
func TestNothingIsLeftBehind(t *testing.T) {
	r := newSerialRig(t)
	r.overview()
	before := runtime.NumGoroutine()
	t.Run("work", func(t *testing.T) {
		r := &rig{Client: r.Client, t: t, ctx: r.ctx, url: r.url, js: r.js}
		r.realWorker()
		for i := range 10 {
			input := r.upload(fmt.Appendf(nil, "%s %d", t.Name(), i))
			id := r.submit(counting(sized(api.Stored(input.ID), int(input.Size))))
			for _, err := range r.Events(r.ctx, id) {
				r.check(err)
				break
			}
			r.wait(id, api.VerdictAccepted)
			unread, err := r.Download(r.ctx, input.ID)
			r.check(err)
			r.check(unread.Close())
		}
	})
	r.until("the goroutines have ended", func() bool { return runtime.NumGoroutine() <= before })
	r.until("only the consumers of the two lanes are left", func() bool {
		account, err := r.js.AccountInfo(r.ctx)
		r.check(err)
		return account.Consumers <= 2
	})
}
