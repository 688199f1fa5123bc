package queue

import (
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// full refuses work for which there is no room now. retry estimates when there will be.
func full(retry time.Duration, format string, args ...any) error {
	refusal := refuse.Request(api.CodeQueueFull, "the queue is full: "+format, args...)
	refusal.RetryAfter = api.Duration(retry)
	return refusal
}

// The bounds on RetryAfter.
const (
	minRetry = time.Second
	maxRetry = 5 * time.Minute
)

// checkRoom refuses more runs or submissions once count exceeds a bound by spare.
// RetryAfter is the time in which a tenth of them drain: if it were the time for one,
// everybody who was refused would come back for the same place.
func (q *Queue) checkRoom(f *flow, what string, count func(*tally) int, spare int) error {
	key, whose := f.flowKey, "tenant"
	if f.parent != nil {
		key, whose = f.parent.flowKey, "caller"
	}
	own := 0
	for _, c := range q.classes() {
		if same := c.flows[key]; same != nil {
			own += count(&same.tally)
		}
	}
	var reason string
	var work float64
	switch most := q.cfg.MaxTenantWaiting; {
	case most > 0 && own-spare >= most:
		reason = fmt.Sprintf("at most %d %s of one %s may wait", most, what, whose)
		for _, c := range q.classes() {
			if same := c.flows[key]; same != nil {
				part := q.load(same).work / 10
				work = max(work, part+q.meanwhile(same, part).work)
			}
		}
	case count(&q.live.tally)+count(&q.batch.tally)-spare >= q.cfg.MaxWaiting:
		reason = fmt.Sprintf("at most %d %s may wait", q.cfg.MaxWaiting, what)
		work = (q.etaIndex(&q.live.group).total.work + q.etaIndex(&q.batch.group).total.work) / 10
	default:
		return nil
	}
	return full(min(max(q.duration(work).Round(time.Second), minRetry), maxRetry), "%s", reason)
}
