package soak_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// entry is one submission and what became of it.
type entry struct {
	submission  api.Submission
	want        expectation
	arrival     time.Duration
	first, last *api.Report
	err         error
}

// outage lasts from a kill until the next daemon is ready.
type outage struct {
	from, to   time.Time
	unfinished int64
}

type contest struct {
	form
	daemon *harness.Daemon
	// client lives through the restarts, as a judge's would.
	client  *client.Client
	entries []*entry
	// unfinished counts the acknowledged submissions that have no verdict yet.
	unfinished atomic.Int64
	outages    []outage
	took       time.Duration
}

func newContest(t *testing.T, d *harness.Daemon, f form) *contest {
	c := &contest{form: f, daemon: d, client: client.New(d.Socket())}
	t.Cleanup(c.client.Close)
	// A client resumes only with a daemon that it has reached before.
	_, err := c.client.Status(t.Context())
	harness.Must(t, err)

	random := rand.New(rand.NewPCG(1, 2))
	for i := range f.submissions {
		e := &entry{arrival: time.Duration(random.Int64N(int64(f.window)))}
		if i < f.hostile {
			e.submission, e.want = hostile(i, i, d.Compiled(t, hostileSource))
		} else {
			e.submission, e.want = ordinary(i, f.languages[i%len(f.languages)], i)
		}
		c.entries = append(c.entries, e)
	}
	random.Shuffle(len(c.entries), func(i, j int) { c.entries[i], c.entries[j] = c.entries[j], c.entries[i] })
	for i, e := range c.entries {
		e.submission.Tenant = fmt.Sprintf("team-%d", i%f.tenants)
	}
	return c
}

// play returns when every submission has a verdict or an error.
func (c *contest) play(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 4*c.window+4*harness.Patience())
	var group sync.WaitGroup
	defer group.Wait()
	defer cancel()

	began := time.Now()
	for _, e := range c.entries[c.kills*c.burst:] {
		group.Go(func() {
			select {
			case <-time.After(e.arrival):
				c.follow(ctx, e)
			case <-ctx.Done():
				e.err = ctx.Err()
			}
		})
	}
	for kill := range c.kills {
		// The kills are spread evenly over the window.
		time.Sleep(time.Until(began.Add(c.window * time.Duration(kill+1) / time.Duration(c.kills+1))))
		for _, e := range c.entries[kill*c.burst:][:c.burst] {
			group.Go(func() { c.follow(ctx, e) })
		}
		c.crash(t)
	}
	group.Wait()
	c.took = time.Since(began)
	// Idle connections would count as the daemon's descriptors.
	c.client.Close()
}

func (c *contest) follow(ctx context.Context, e *entry) {
	if e.first, e.err = c.client.Submit(ctx, e.submission); e.err != nil {
		return
	}
	c.unfinished.Add(1)
	defer c.unfinished.Add(-1)
	e.last, e.err = c.client.Wait(ctx, e.first.ID)
}

// crash kills the daemon at a moment when it has work both running and waiting.
func (c *contest) crash(t *testing.T) {
	harness.Eventually(t, func() error {
		s, n := c.daemon.Status(t), c.unfinished.Load()
		if s.Cores.Busy == 0 || s.Queue.Waiting == 0 || n <= int64(s.Cores.Total) {
			return fmt.Errorf("no queue has formed: %d unfinished, %+v, %+v", n, s.Cores, s.Queue)
		}
		return nil
	})
	processes := c.daemon.Descendants()
	o := outage{from: time.Now(), unfinished: c.unfinished.Load()}
	harness.Must(t, c.daemon.Kill())
	harness.Must(t, c.daemon.Restart())
	o.to = time.Now()
	c.outages = append(c.outages, o)
	harness.Eventually(t, func() error {
		if i := slices.IndexFunc(processes, harness.Process.Alive); i >= 0 {
			return fmt.Errorf("process %d has outlived its daemon", processes[i].PID)
		}
		return nil
	})
}

func (c *contest) checkVerdicts(t *testing.T) {
	for i, e := range c.entries {
		if e.err != nil {
			t.Errorf("submission %d (%s) is lost: %v", i, e.want.kind, e.err)
		} else if err := e.want.check(e.last); err != nil {
			report, _ := json.Marshal(e.last)
			t.Errorf("submission %d (%s): %v, got %.1500s", i, e.want.kind, err, report)
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}

// checkList holds the daemon's records against what the client was told. A retry
// that made a second submission would show here and nowhere else.
func (c *contest) checkList(t *testing.T) {
	told := map[string]*entry{}
	for _, e := range c.entries {
		if told[e.first.ID] != nil {
			t.Errorf("two submissions got the id %s", e.first.ID)
		}
		told[e.first.ID] = e
	}
	for _, s := range c.list(t) {
		if e := told[s.ID]; e == nil {
			t.Errorf("the list has a submission too many: %+v", s)
		} else if s.Tenant != e.submission.Tenant || s.Verdict != e.want.verdict {
			t.Errorf("the list has %+v, want %s for %s", s, e.want.verdict, e.submission.Tenant)
		}
		delete(told, s.ID)
	}
	for id := range told {
		t.Errorf("the list lacks %s", id)
	}
}

func (c *contest) list(t *testing.T) (all []api.Summary) {
	for query := (url.Values{"limit": {"30"}}); ; {
		reply := c.daemon.HTTP(t, http.MethodGet, "/v1/submissions?"+query.Encode(), "")
		var page api.SubmissionList
		if err := json.Unmarshal([]byte(reply.Body), &page); err != nil || reply.Code != http.StatusOK {
			t.Fatalf("list the submissions: %d %.300s", reply.Code, reply.Body)
		}
		if all = append(all, page.Submissions...); page.Next == "" {
			return all
		}
		query.Set("cursor", page.Next)
	}
}
