package submissions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Origin is what came with a request.
type Origin struct {
	Caller api.Caller
	// Key is the idempotency key, or empty.
	Key string
	// Check, if set, may refuse a submission that is not a repeat, before any of its files is read.
	Check func() error
}

// Submit returns once the submission and its files are on disk, or refuses it
// with an *api.Error. A repeat under the same key returns the first submission,
// whatever would become of a new one.
func (set *Set) Submit(request *api.Submission, from Origin) (*Submission, error) {
	if err := api.CheckProblemName(request.Problem.Name); err != nil {
		return nil, refuse.Invalid("problem.name", "%v", err)
	}
	if err := api.CheckLabels(request.Labels); err != nil {
		return nil, refuse.Invalid("labels", "%v", err)
	}
	if refusal := runner.CheckShare(request.Share); refusal != nil {
		return nil, refusal
	}
	// Hash the request as it was sent, before Accept fills in defaults.
	encoded, err := records.Encode(request)
	if err != nil {
		return nil, err
	}
	key := records.OwnKey(set.ownerOf(from.Caller), from.Key)
	if key != "" {
		// Otherwise a concurrent repeat could be refused by a queue that the first has just filled.
		unlock, _ := set.keys.Lock(context.Background(), tenantKey{request.Tenant, key}) // Only a context can fail it.
		defer unlock()
		if s, err := set.repeated(request.Tenant, from, encoded); s != nil || err != nil {
			return s, err
		}
	}
	if from.Check != nil {
		if err := from.Check(); err != nil {
			return nil, err
		}
	}
	accepted, err := set.cfg.Accept(request)
	if err != nil {
		return nil, err
	}
	defer accepted.Close()
	if encoded, err = encoded.Resolved(request); err != nil {
		return nil, err
	}
	outline := accepted.Outline()
	cores, memory := accepted.Need()
	s, err := set.admit(records.Head{
		Summary: summarize(request, &outline), Caller: from.Caller, Key: key,
		Limits: accepted.Limits(), Image: outline.Image, Cores: cores, Memory: memory,
		Share: request.Share, SingleRun: request.Run != nil,
	}, encoded)
	if errors.Is(err, records.ErrDiskFull) || errors.Is(err, store.ErrDiskFull) {
		set.cfg.Log.Warn("submission refused", "error", err)
		return nil, refuse.Request(api.CodeDiskFull, "the daemon's disk is full, so the submission was not accepted")
	}
	return s, err
}

// ByKey returns the head of the submission that has the origin's key, or nil. It tries both forms
// of the key, so that one is still known after access.separate_callers has changed.
func (set *Set) ByKey(tenant string, from Origin) (*records.Head, error) {
	head, err := set.cfg.Records.ByKey(tenant, records.OwnKey(owner.Of(from.Caller.UID), from.Key))
	if errors.Is(err, records.ErrNotFound) {
		head, err = set.cfg.Records.ByKey(tenant, from.Key)
	}
	if errors.Is(err, records.ErrNotFound) || err == nil && !set.ownerOf(from.Caller).Sees(head.Owner()) {
		return nil, nil
	}
	return &head, err
}

// repeated returns the submission that has the key, or nil.
func (set *Set) repeated(tenant string, from Origin, request *records.Request) (*Submission, error) {
	head, err := set.ByKey(tenant, from)
	switch {
	case head == nil || err != nil:
		return nil, err
	case head.RequestHash != request.Hash:
		return nil, refuse.Field(api.CodeKeyReused, api.HeaderIdempotencyKey,
			"%q was used for a different request, submission %s; repeat that request or choose a new key", from.Key, head.ID)
	}
	return set.Find(head.ID)
}

// admit takes a place in the queue before it writes to disk, so that a refusal costs no sync.
func (set *Set) admit(head records.Head, request *records.Request) (*Submission, error) {
	s, err := set.enter(&head, false)
	if err != nil {
		return nil, err
	}
	head, err = set.persist(s, head, request)
	set.mu.Lock()
	if s.report.SubmittedAt, s.refused = head.SubmittedAt, err != nil; s.refused {
		delete(set.live, s.id)
	}
	set.mu.Unlock()
	close(s.stored)
	if err != nil {
		s.ticket.Leave()
		s.pins.Release()
		return nil, err
	}
	s.ticket.Ready(s.begin)
	return s, nil
}

func (set *Set) persist(s *Submission, head records.Head, request *records.Request) (records.Head, error) {
	space, err := set.cfg.Store.Space()
	if err != nil {
		return head, err
	}
	// The reserve is for the results of what has been acknowledged.
	if space.Reserve > 0 && space.Free-request.Size() < space.Reserve {
		return head, store.ErrDiskFull
	}
	files := request.Files()
	if err := s.pin(files, request.Images()); err != nil {
		return head, err
	}
	if err := set.cfg.Store.Sync(files...); err != nil {
		return head, err
	}
	return set.cfg.Records.Add(head, request)
}

// enter makes a submission live, with a place in the queue.
func (set *Set) enter(head *records.Head, recovered bool) (*Submission, error) {
	who := set.ownerOf(head.Caller)
	ticket, err := set.cfg.Queue.Enter(queue.Entry{
		Owner: who, Tenant: head.Tenant, Priority: head.Priority, Share: head.Share,
		Steps: head.Total + 1, Cores: head.Cores, Memory: head.Memory, Admitted: recovered,
	})
	if err != nil {
		return nil, err
	}
	s := &Submission{
		set: set, id: head.ID, tenant: head.Tenant, owner: who, ticket: ticket, recovered: recovered, attempts: head.Attempts,
		report: head.Outline(), stored: make(chan struct{}), done: make(chan struct{}),
	}
	set.mu.Lock()
	draining := set.draining
	if !draining {
		set.live[s.id] = s
	}
	set.mu.Unlock()
	if draining {
		ticket.Leave()
		return nil, refuse.Request(api.CodeUnavailable, "%v", errShuttingDown)
	}
	return s, nil
}

// Recover queues, in their old order, the submissions that have no result. Call
// it once, before Submit and before anything deletes stored files.
func (set *Set) Recover() error {
	var found []*Submission
	err := set.cfg.Records.Unfinished(func(head records.Head, files []api.FileID) error {
		s, err := set.enter(&head, true)
		if err != nil {
			return err
		}
		// No file is read here. One that is damaged or gone fails that submission alone, when it begins.
		if err := s.pin(files, head.Images); err != nil {
			set.cfg.Log.Warn("a recovered submission lacks a file or an image", "id", s.id, "error", err)
		}
		close(s.stored)
		found = append(found, s)
		return nil
	})
	if err != nil {
		return fmt.Errorf("recover submissions: %w", err)
	}
	if len(found) > 0 {
		set.cfg.Log.Info("recovered unfinished submissions", "count", len(found))
	}
	for _, s := range found {
		s.ticket.Ready(s.begin)
	}
	return nil
}

// summarize returns how a new submission is listed, under a new id.
func summarize(request *api.Submission, outline *api.Report) api.Summary {
	summary := api.Summary{
		ID: strings.ToLower(rand.Text()), Tenant: request.Tenant, Priority: cmp.Or(request.Priority, api.PriorityLive),
		Language: outline.Language, MaxScore: outline.MaxScore, Unbounded: outline.Unbounded, Minimize: outline.Minimize, Total: outline.Total,
		Filing: api.Filing{Problem: request.Problem.Name, Labels: api.NewLabelSet(request.Labels), Jury: request.Jury, Private: request.Private},
	}
	if o := request.Original; o != nil {
		summary.ReplayOf, summary.ReplayKind = o.ID, o.Kind
	}
	return summary
}
