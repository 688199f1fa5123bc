package submissions

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

func TestEventsAreTheSameLiveAndReplayedAndHoldNothingUp(t *testing.T) {
	f := newFixture(t, t.TempDir(), 9)
	s := f.submit("a")
	var live []string
	for event := range s.Events(t.Context()) {
		if live = append(live, string(event.Kind)); len(live) == 1 {
			close(f.pass)
			f.result(s.id) // The follower stops reading until the end.
		}
	}
	found, err := f.Find(s.id)
	must(t, err)
	found.Cancel()
	const want = "queued running test done"
	if got := kinds(t.Context(), found); got != want || strings.Join(live, " ") != want || found.Report().Verdict != api.VerdictAccepted {
		t.Errorf("live %v, replayed %s", live, got)
	}
}

func TestClosingKeepsUnfinishedWorkAndItsFilesForTheNextStart(t *testing.T) {
	dir := t.TempDir()
	f := newFixture(t, dir, 9)
	file, err := f.cfg.Store.Put(strings.NewReader("input"))
	must(t, err)
	running := f.submit("a")
	<-f.began
	last := request("b")
	last.Problem.Tests[0].Input = api.Stored(file.ID)
	waiting, err := f.Submit(last, Origin{})
	must(t, err)
	withdrawn := f.submit("c")
	withdrawn.Cancel()
	f.result(withdrawn.id)

	f.Close()
	_, err = running.Wait(t.Context())
	wantCode(t, err, api.CodeUnavailable)
	_, err = f.Submit(request("d"), Origin{})
	wantCode(t, err, api.CodeUnavailable)
	if got := kinds(t.Context(), running); got != "queued running" {
		t.Errorf("a follower heard: %s", got)
	}
	f.shutDown()

	f = newFixture(t, dir, 0)
	must(t, f.Recover())
	if err := f.cfg.Store.Delete(file.ID); !errors.Is(err, store.ErrInUse) {
		t.Errorf("deleting a needed file gave %v", err)
	}
	close(f.pass)
	for s, want := range map[*Submission]api.Verdict{running: api.VerdictAccepted, waiting: api.VerdictAccepted, withdrawn: api.VerdictCancelled} {
		if report := f.result(s.id); report.Verdict != want || !report.SubmittedAt.Equal(s.Report().SubmittedAt) {
			t.Errorf("got %+v, want %s", report, want)
		}
	}
	must(t, f.cfg.Store.Delete(file.ID))
}

func TestDrainingFinishesWhatHasBegunAndBeginsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, t.TempDir(), 99)
		first := f.submit("first")
		<-f.began
		var last *Submission
		for range 20 {
			last = f.submit("later")
		}
		go f.Drain(t.Context())
		synctest.Wait()
		close(f.pass)
		if report := f.result(first.id); report.Verdict != api.VerdictAccepted {
			t.Errorf("got %+v", report)
		}
		_, err := last.Wait(t.Context())
		wantCode(t, err, api.CodeUnavailable)
	})
}

func TestOnlyCrashesInARowMakeItGiveUp(t *testing.T) {
	dir := t.TempDir()
	f := newFixture(t, dir, 9)
	id := f.submit("a").id
	// A copy of the database, taken while it runs, is what a crash would leave.
	crash := func() {
		<-f.began
		content, err := os.ReadFile(filepath.Join(dir, records.FileName))
		must(t, err)
		dir = t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, records.FileName), content, 0o600))
	}
	stop := func() { <-f.began }
	for _, end := range []func(){crash, crash, crash, stop, crash, crash, crash, crash, crash, crash, crash, crash} {
		end()
		f.shutDown()
		f = newFixture(t, dir, 9)
		must(t, f.Recover())
	}
	if report := f.result(id); report.Verdict != api.VerdictInternalError || !strings.Contains(report.Message, "died 8 times") {
		t.Errorf("got %+v", report)
	}
}

func TestConcurrentRepeatsGetOneSubmissionFromAQueueWithOnePlace(t *testing.T) {
	f := newFixture(t, t.TempDir(), 0)
	ids := make([]string, 16)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() {
			if s, err := f.Submit(request("a"), Origin{Key: "k"}); err != nil {
				t.Error(err)
			} else {
				ids[i] = s.id
			}
		})
	}
	all.Wait()
	for _, id := range ids {
		if id != ids[0] {
			t.Fatalf("got %v", ids)
		}
	}
	_, err := f.Submit(request("a"), Origin{Key: "other"})
	wantCode(t, err, api.CodeQueueFull)
	_, err = f.Submit(request("b"), Origin{Key: "k"})
	wantCode(t, err, api.CodeKeyReused)

	must(t, f.CancelTenant(t.Context(), owner.Everyone, ""))
	foreign := request("b")
	foreign.Tenant = "blue"
	if s, err := f.Submit(foreign, Origin{Key: "k"}); err != nil || s.id == ids[0] {
		t.Errorf("another tenant's key gave %v", err)
	}
}

func TestAResultWaitsUnseenUntilTheDiskTakesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, t.TempDir(), 9)
		s := f.submit("a")
		<-f.began
		// With no file allowed a single byte, every commit fails.
		var usual unix.Rlimit
		must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
		must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}))
		close(f.pass)
		time.Sleep(time.Minute)
		state := s.Report().State
		must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &usual))
		if report := f.result(s.id); state != api.StateRunning || report.Verdict != api.VerdictAccepted || len(f.began) != 0 {
			t.Errorf("it was %s, and then %+v", state, report)
		}
	})
}
