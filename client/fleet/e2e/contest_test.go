//go:build fleet

package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

var seed = flag.Uint64("seed", 1, "chooses the submissions, and when each is sent")

// contest sends entries to a site in the background.
type contest struct {
	*site
	t       *testing.T
	random  *rand.Rand
	entries []*entry
	running sync.WaitGroup
	ended   atomic.Int64
}

func newContest(t *testing.T, s *site) *contest {
	c := &contest{site: s, t: t, random: rand.New(rand.NewPCG(*seed, 0))}
	t.Cleanup(c.running.Wait)
	return c
}

func (c *contest) start(e *entry, delay time.Duration) {
	e.accepted, c.entries = make(chan struct{}), append(c.entries, e)
	c.running.Go(func() {
		defer c.ended.Add(1)
		ctx, cancel := context.WithTimeout(c.t.Context(), patience)
		defer cancel()
		_ = contract.Sleep(ctx, delay) // run reports it
		if err := e.run(ctx, c.client); err != nil && c.t.Context().Err() == nil {
			c.t.Errorf("entry %d: %v", e.number, err)
		}
	})
}

// send spreads entries over a time, and returns at once.
func (c *contest) send(count int, over time.Duration) {
	for range count {
		c.start(newEntry(len(c.entries), c.random), time.Duration(c.random.Int64N(int64(over))))
	}
}

func (c *contest) awaitResults(count int64) {
	eventually(c.t, "enough entries have ended", func() bool { return c.ended.Load() >= count })
}

// hold sends an entry whose last test sleeps, and returns its host once that has come to this test.
func (c *contest) hold(sleep time.Duration) (*entry, *host) {
	e := &entry{number: len(c.entries), verdicts: []api.Verdict{api.VerdictAccepted, api.VerdictAccepted}, sleep: sleep, tenant: "slow"}
	c.start(e, 0)
	<-e.accepted
	var report *api.Report
	eventually(c.t, "the slow entry has passed a test", func() bool {
		var err error
		report, err = c.client.Report(c.t.Context(), e.id)
		must(c.t, err)
		return len(report.Tests) > 0 && report.Host != "" || report.State == api.StateDone
	})
	if report.State == api.StateDone {
		c.t.Fatalf("the slow entry ended as %s before it was seen to run: %s", report.Verdict, report.Message)
	}
	return e, c.hosts[report.Host]
}

// finish waits for every entry, and requires that the broker has stored one outcome for
// each, the one that was reported, and nothing after it. It returns the records by id.
func (c *contest) finish() map[string]broker.Record {
	t := c.t
	if c.running.Wait(); t.Failed() {
		t.FailNow()
	}
	c.awaitEmptyQueue(t)
	revisions, records := c.revisions(t), map[string]broker.Record{}
	if len(revisions) != len(c.entries) {
		t.Errorf("%d entries have %d records", len(c.entries), len(revisions))
	}
	for _, e := range c.entries {
		history := revisions[e.id]
		first := slices.IndexFunc(history, func(r broker.Record) bool { return r.Done() })
		if first < 0 || first != len(history)-1 {
			t.Fatalf("entry %d: of %d revisions the first with an outcome is at %d", e.number, len(history), first)
		}
		records[e.id] = history[first]
		var outcome broker.Outcome
		must(t, json.Unmarshal(history[first].Outcome.Inline, &outcome))
		again, err := c.client.Wait(t.Context(), e.id)
		must(t, err)
		if !reflect.DeepEqual(outcome.Report, e.report) || !reflect.DeepEqual(again, e.report) {
			t.Errorf("entry %d: reported %+v, then %+v, and stored %+v", e.number, e.report, again, outcome.Report)
		}
		if c.hosts[e.report.Host] == nil {
			t.Errorf("entry %d names the host %q", e.number, e.report.Host)
		}
	}
	return records
}

// wantBlamed requires that attempts have failed only at these hosts, so none for the broker's sake.
func wantBlamed(t *testing.T, records map[string]broker.Record, hosts ...*host) {
	t.Helper()
	for id, record := range records {
		for _, failure := range record.Failures {
			if !slices.ContainsFunc(hosts, func(h *host) bool { return h.name == failure.Host }) {
				t.Errorf("%s counts a failure of the sound host %s: %s", id, failure.Host, failure.Reason)
			}
		}
	}
}

// wantMoved requires that h lost the entry, and that another host judged it.
func wantMoved(t *testing.T, records map[string]broker.Record, e *entry, h *host) {
	t.Helper()
	if failures := records[e.id].Failures; len(failures) == 0 || failures[0].Host != h.name || e.report.Host == h.name {
		t.Errorf("%s had entry %d, which was judged by %s after the failures %+v", h.name, e.number, e.report.Host, failures)
	}
}
