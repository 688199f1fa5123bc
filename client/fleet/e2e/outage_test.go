//go:build fleet

package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
)

// longOutage lets every claim and every presence lapse.
const longOutage = max(broker.ClaimTime, broker.PresenceTTL) + time.Second

func TestJobOutlastsBrokerThatIsAway(t *testing.T) {
	t.Parallel()
	c := newContest(t, startSite(t, 1, 1))
	outlast(c, func() {
		c.servers[0].Kill()
		c.send(5, time.Second)
		time.Sleep(longOutage)
		must(t, c.servers[0].Restart(t.Context()))
	})
}

func TestJobOutlastsFrozenBroker(t *testing.T) {
	t.Parallel()
	c := newContest(t, startSite(t, 1, 1))
	outlast(c, func() {
		defer freeze(t, c.servers[0].PID())()
		c.send(5, time.Second)
		time.Sleep(longOutage)
	})
}

// outlast requires that a job which runs through an outage is neither blamed for it nor begun again.
func outlast(c *contest, outage func()) {
	held, _ := c.hold(longOutage + 4*time.Second)
	outage()
	wantBlamed(c.t, c.finish())
	claims := map[string]bool{}
	for _, record := range c.revisions(c.t)[held.id] {
		if record.Claim != nil {
			claims[record.Claim.Token] = true
		}
	}
	if len(claims) != 1 {
		c.t.Errorf("the job was claimed %d times", len(claims))
	}
}

func TestJobLeavesFrozenWorker(t *testing.T) {
	t.Parallel()
	c := newContest(t, startSite(t, 1, 2))
	e, h := c.hold(holdTime)
	thaw := freeze(t, h.worker.Process.Pid)
	c.awaitResults(1)
	// It wakes with a result of its own, which comes too late.
	thaw()
	must(t, h.endWorker(os.Interrupt))
	wantMoved(t, c.finish(), e, h)
}

func TestJobLeavesFrozenDaemon(t *testing.T) {
	t.Parallel()
	c := newContest(t, startSite(t, 1, 2))
	e, h := c.hold(holdTime)
	freeze(t, h.daemon.PID())
	wantMoved(t, c.finish(), e, h)
}

func TestLostStorageIsReportedAndRepaired(t *testing.T) {
	t.Parallel()
	c := newContest(t, startSite(t, 1, 1))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	h, e := c.hosts["judge1"], newEntry(0, c.random)
	thaw := freeze(t, h.worker.Process.Pid)

	file, err := c.client.Upload(ctx, strings.NewReader("content"))
	must(t, err)
	must(t, c.stream(t, "OBJ_SANDBOXD_FILES").Purge(ctx, jetstream.WithPurgeSubject("$O.SANDBOXD_FILES.C.>")))
	if _, err := c.client.Stat(ctx, file.ID); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("a file without its chunks: %v", err)
	}
	_, err = c.client.Upload(ctx, strings.NewReader("content"))
	must(t, err)
	_, err = c.client.Stat(ctx, file.ID)
	must(t, err)

	must(t, e.submit(ctx, c.client), c.stream(t, workStream).Purge(ctx))
	if r, err := c.client.Wait(ctx, e.id); err != nil || r.Verdict != api.VerdictInternalError || !strings.Contains(r.Message, "lost") {
		t.Errorf("a job that the queue has lost: %+v (%v)", r, err)
	}

	e.number++
	must(t, e.submit(ctx, c.client))
	server := c.servers[0]
	server.Kill()
	must(t, os.RemoveAll(filepath.Join(filepath.Dir(server.LogPath()), "jetstream")), server.Restart(ctx))
	c.send(5, time.Second)
	time.AfterFunc(time.Second, thaw)
	if _, err := c.client.Wait(ctx, e.id); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("a job of a broker that has lost everything: %v", err)
	}
	c.running.Wait()
	c.awaitEmptyQueue(t)
}
