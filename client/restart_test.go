package client_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// naps is a submission whose tests each sleep for some seconds.
func naps(tenant string, seconds ...string) api.Submission {
	s := api.Submission{Tenant: tenant, Language: "python", Files: map[string]api.Source{
		"a.py": api.Text("import time; time.sleep(float(input())); print(1)"),
	}}
	for _, nap := range seconds {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Input: api.Text(nap), Answer: api.Text("1")})
	}
	return s
}

func listIDs(t *testing.T, c *client.Client, filter client.Filter) (ids []string) {
	t.Helper()
	for summary, err := range c.Submissions(t.Context(), filter) {
		check(t, err)
		ids = append(ids, summary.ID)
	}
	return ids
}

func TestCallsOutliveAKilledDaemon(t *testing.T) {
	dir, err := os.MkdirTemp("", "restart-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	binary, err := privatetest.Binary("sandboxd") // Built once, so that the outage is short.
	check(t, err)
	start := func() *private.Daemon {
		daemon, err := private.Start(t.Context(), private.Options{Binary: binary, Dir: dir})
		check(t, err)
		t.Cleanup(func() { _ = daemon.Stop() })
		return daemon
	}
	daemon := start()
	c, ctx := connect(t, daemon.Socket()), t.Context()
	first, err := c.Submit(ctx, naps("", "0", "1", "0"))
	check(t, err)

	var wg sync.WaitGroup
	accepted := func(report *api.Report, err error) {
		if err != nil || report.Verdict != api.VerdictAccepted {
			t.Errorf("got %+v, %v", report, err)
		}
	}
	wg.Go(func() { accepted(c.Wait(ctx, first.ID)) })
	var got []string
	for event, err := range c.Events(ctx, first.ID) {
		check(t, err)
		switch event.Kind {
		case api.EventRunning:
			got = append(got, "running")
		case api.EventDone:
			accepted(event.Report, nil)
		case api.EventTest:
			if got = append(got, event.Test.Name); len(got) == 2 {
				check(t, daemon.Kill())
				wg.Go(func() { accepted(c.Judge(ctx, naps("", "0"))) })
				wg.Go(func() {
					if file, err := c.Upload(ctx, strings.NewReader("abc")); err != nil || file.Size != 3 {
						t.Errorf("uploaded %v, %v", file, err)
					}
				})
				start()
			}
		}
	}
	wg.Wait()
	if ids := listIDs(t, c, client.Filter{}); strings.Join(got, " ") != "running 1 2 3" || len(ids) != 2 {
		t.Errorf("events %q, submissions %q", got, ids)
	}
}

func TestRecordsAreKeyedPagedAndErased(t *testing.T) {
	const tenant = "paged &=/?"
	c, ctx := connect(t, ""), t.Context()
	var reports []*api.Report
	for _, key := range []string{"a", "b", "c", "a"} {
		report, err := c.Judge(ctx, naps(tenant, "0"), client.WithIdempotencyKey(key))
		check(t, err)
		reports = append(reports, report)
	}
	ids := []string{reports[3].ID, reports[1].ID, reports[2].ID}
	if _, err := c.Submit(ctx, naps(tenant, "1"), client.WithIdempotencyKey("a")); !errors.Is(err, client.ErrKeyReused) {
		t.Errorf("another submission under a used key: %v", err)
	}
	if got := listIDs(t, c, client.Filter{Tenant: tenant, PageSize: 2}); !slices.Equal(got, ids) {
		t.Errorf("listed %q, want %q", got, ids)
	}
	middle := client.Filter{Tenant: tenant, Since: reports[1].SubmittedAt, Until: reports[2].SubmittedAt}
	if got := listIDs(t, c, middle); !slices.Equal(got, ids[1:2]) {
		t.Errorf("listed %q by time, want %q", got, ids[1:2])
	}
	if record, err := c.Record(ctx, ids[1]); err != nil || record.IdempotencyKey != "b" || record.Caller.PID != os.Getpid() {
		t.Errorf("got %+v, %v", record, err)
	}
	if erased, err := c.EraseTenant(ctx, tenant); err != nil || erased.Submissions != 3 {
		t.Errorf("erased %+v, %v", erased, err)
	}
	if _, err := c.Record(ctx, ids[1]); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("after erasing: %v", err)
	}
}
