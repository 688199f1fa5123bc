package server

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
)

// quietCase starts, and then does nothing until it is closed as a channel or cancelled.
type quietCase chan struct{}

func (quietCase) Need() (int, api.Size)        { return 1, 0 }
func (quietCase) Outline() api.Report          { return api.Report{} }
func (quietCase) Provenance() judge.Provenance { return judge.Provenance{} }
func (quietCase) Limits() records.Limits       { return records.Limits{} }
func (quietCase) Close()                       {}

func (c quietCase) Run(ctx context.Context, progress judge.Progress) api.Report {
	progress.Started()
	select {
	case <-c:
		return api.Report{Verdict: api.VerdictAccepted}
	case <-ctx.Done():
		return api.Report{Verdict: api.VerdictCancelled}
	}
}

func TestASubmissionOutlastsADisconnectAndItsEventsAQuietStretch(t *testing.T) {
	const stall = 500 * time.Millisecond
	finish, accepted := make(quietCase), make(chan struct{}, 2)
	db, err := records.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	f := start(t, nil, func(s *Server) {
		s.cfg.Submissions = submissions.New(submissions.Config{
			Accept: func(*api.Submission) (submissions.Case, error) {
				accepted <- struct{}{}
				return finish, nil
			},
			Resume: func(*api.Submission, records.Limits) (submissions.Case, error) {
				accepted <- struct{}{}
				return finish, nil
			},
			Records: db, Store: s.cfg.Store, Queue: queue.New(queue.Config{Cores: []int{0, 1}, MaxWaiting: 9}), Log: s.cfg.Log,
		})
		s.stall = stall
	})
	// A half-closed connection is a disconnect that can still be told the id.
	conn := f.do("POST /v1/submissions?wait=true", "{}")
	<-accepted
	must(t, conn.(interface{ CloseWrite() error }).CloseWrite())
	left, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	must(t, left.Body.Close())

	events, err := http.ReadResponse(bufio.NewReader(f.do("GET "+left.Header.Get("Location")+"/events", "")), nil)
	must(t, err)
	defer func() { _ = events.Body.Close() }()
	lines := bufio.NewReader(events.Body)
	for _, kind := range []string{"queued", "running"} {
		if line, err := lines.ReadString('\n'); !strings.Contains(line, kind) {
			t.Fatalf("got %q, %v; want %s", line, err, kind)
		}
	}
	time.Sleep(stall + stall/5)
	close(finish)
	if rest, err := io.ReadAll(lines); err != nil || !strings.Contains(string(rest), `"verdict":"accepted"`) {
		t.Errorf("got %q, %v", rest, err)
	}
}
