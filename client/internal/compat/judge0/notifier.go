package judge0

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
	// callbackLabel marks the submissions that have a callback_url.
	callbackLabel = "callback"
	// maxWatched bounds one caller's submissions that are waited for at once. They end
	// roughly in order, so the others can wait their turn without a connection.
	maxWatched = 64
	// resumeWindow is how old a submission may be for a restart to send its callback.
	resumeWindow = 24 * time.Hour
	outagePause  = time.Second
)

// notifier sends each callback once its submission has ended.
//
// Until then a small file in the daemon's store marks it as unsent, so that the next
// gateway can tell. A fleet cannot list its submissions, so there a restart loses them.
type notifier struct {
	service *Service
	// daemon is nil in a fleet.
	daemon  *client.Client
	watched map[*gateway.Caller]*semaphore.Weighted

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
}

func startNotifier(s *Service) *notifier {
	n := &notifier{service: s, watched: map[*gateway.Caller]*semaphore.Weighted{}}
	n.daemon, _ = s.core.Sandbox.(*client.Client)
	n.life, n.end = context.WithCancel(context.Background())
	for _, caller := range s.core.Callers() {
		n.watched[caller] = semaphore.NewWeighted(maxWatched)
	}
	if n.daemon != nil && len(s.cfg.CallbackHosts) > 0 {
		started := time.Now()
		for caller := range n.watched {
			n.workers.Go(func() { n.resume(caller, started) })
		}
	}
	return n
}

func (n *notifier) close() {
	n.end()
	n.workers.Wait()
}

func unsentMark(id string) string { return "the Judge0 callback of submission " + id + " is unsent\n" }

func markID(id string) api.FileID { return api.FileID(api.Text(unsentMark(id)).Digest()) }

// add has a new submission's callback sent.
func (n *notifier) add(ctx context.Context, caller *gateway.Caller, t ticket) {
	if n.daemon != nil {
		if _, err := n.daemon.Upload(ctx, strings.NewReader(unsentMark(t.id))); err != nil {
			n.service.core.Config.Log.Warn("a callback would not outlast a restart", "error", err)
		}
	}
	n.workers.Go(func() { n.send(caller, t) })
}

// resume takes up the unsent callbacks of the submissions from before a time.
func (n *notifier) resume(caller *gateway.Caller, before time.Time) {
	var unsent []ticket
	err := n.persist(func() (err error) {
		unsent, err = n.listUnsent(caller.Tenant(gateway.Judge0), before)
		return err
	})
	if err != nil && n.life.Err() == nil {
		n.service.core.Config.Log.Error("cannot list the unsent callbacks", "error", err)
	}
	for _, t := range unsent {
		n.workers.Go(func() { n.send(caller, t) })
	}
}

func (n *notifier) listUnsent(tenant string, before time.Time) (unsent []ticket, _ error) {
	filter := client.Filter{
		Tenant: tenant, Labels: api.NewLabelSet(map[string]string{callbackLabel: "yes"}),
		Since: before.Add(-resumeWindow), Until: before, PageSize: api.MaxListLimit,
	}
	for summary, err := range n.daemon.Submissions(n.life, filter) {
		var record *api.Record
		if err == nil {
			_, err = n.daemon.Stat(n.life, markID(summary.ID))
		}
		if err == nil {
			record, err = n.daemon.Record(n.life, summary.ID)
		}
		if err == nil {
			unsent = append(unsent, ticket{token: record.IdempotencyKey, id: summary.ID})
		} else if !errors.Is(err, client.ErrNotFound) {
			return nil, err
		}
	}
	return unsent, nil
}

// persist repeats do for as long as the sandbox is away.
func (n *notifier) persist(do func() error) error {
	for {
		err := do()
		away := errors.Is(err, client.ErrNoDaemon) || errors.Is(err, client.ErrUnavailable) ||
			errors.Is(err, client.ErrConnectionLost) || errors.Is(err, fleet.ErrNoWorker)
		if !away || contract.Sleep(n.life, outagePause) != nil {
			return err
		}
	}
}

func (n *notifier) send(caller *gateway.Caller, t ticket) {
	if n.watched[caller].Acquire(n.life, 1) != nil {
		return
	}
	defer n.watched[caller].Release(1)
	s := n.service
	var sub submission
	err := n.persist(func() (err error) {
		if _, err = s.core.Sandbox.Wait(n.life, t.id); err == nil {
			sub, err = s.load(n.life, t, true)
		}
		return err
	})
	if err == nil && sub.CallbackURL != nil {
		err = s.callbacks.send(n.life, sub)
	}
	if err != nil && n.life.Err() != nil {
		return // The next gateway sends it.
	} else if err != nil {
		s.core.Config.Log.Warn("a callback failed", "submission", t.id, "error", err)
	}
	if n.daemon != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(n.life), callbackTimeout)
		defer cancel()
		_ = n.daemon.Delete(ctx, markID(t.id)) // At worst it is sent again after a restart.
	}
}
