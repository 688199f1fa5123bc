package judge

import (
	"context"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
)

// lookahead bounds how far tests run ahead of an undecided one, and so how many
// results wait to be published.
const lookahead = 512

// schedule runs a plan's tests concurrently and publishes, in order, the results
// that running them one by one would give.
//
// A failure rules later tests out at once, even while earlier ones still run.
// That is sound: the failed test either stands, or is itself skipped because of an
// earlier failure, which rules out at least the same tests.
type schedule struct {
	plan    *plan
	judge   func(ctx context.Context, test int) api.TestResult
	publish func(test int, result api.TestResult)

	mu sync.Mutex
	// advanced is signalled when published grows.
	advanced        sync.Cond
	next, published int
	running         map[int]context.CancelFunc
	decided         map[int]api.TestResult
	// Tests from cutoff on are ruled out, as are a group's from its groupCutoff on.
	cutoff      int
	groupCutoff []int
}

// run calls judge from that many goroutines, and publish once for each test, in
// order. It reports whether it finished; if ctx ends first, the rest is skipped.
func (p *plan) run(ctx context.Context, workers int,
	judge func(context.Context, int) api.TestResult, publish func(int, api.TestResult),
) bool {
	s := &schedule{
		plan: p, judge: judge, publish: publish, cutoff: len(p.tests),
		running: map[int]context.CancelFunc{}, decided: map[int]api.TestResult{},
	}
	s.advanced.L = &s.mu
	for range p.groups {
		s.groupCutoff = append(s.groupCutoff, len(p.tests))
	}
	var all sync.WaitGroup
	for range min(workers, len(p.tests)) {
		all.Go(func() { s.work(ctx) })
	}
	all.Wait()
	for i := s.published; i < len(p.tests); i++ {
		publish(i, p.skipped(i))
	}
	return s.published == len(p.tests)
}

func (s *schedule) work(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Wake the workers that wait for this one, or they would not notice the end of ctx.
	defer s.advanced.Broadcast()
	for ctx.Err() == nil && s.next < len(s.plan.tests) {
		if s.next >= s.published+lookahead {
			s.advanced.Wait()
			continue
		}
		i := s.next
		s.next++
		if !s.ruledOut(i) {
			s.attempt(ctx, i)
		}
		s.flush()
	}
}

// attempt judges one test, without the lock for as long as that takes.
func (s *schedule) attempt(ctx context.Context, i int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.running[i] = cancel
	s.mu.Unlock()
	result := s.judge(ctx, i)
	s.mu.Lock()
	delete(s.running, i)
	// A cancelled test can end with any verdict, so its result is dropped.
	if ctx.Err() != nil {
		return
	}
	s.decided[i] = result
	if result.Verdict != api.VerdictAccepted {
		s.fail(i)
	}
}

func (s *schedule) fail(i int) {
	if s.plan.stopOnFailure {
		s.cutoff = min(s.cutoff, i+1)
	}
	if s.plan.groupOf != nil {
		g := s.plan.groupOf[i]
		if s.plan.groups[g].StopOnFailure {
			s.groupCutoff[g] = min(s.groupCutoff[g], i+1)
		}
		s.ruleOutDependents(g)
	}
	for other, cancel := range s.running {
		if s.ruledOut(other) {
			cancel()
		}
	}
}

func (s *schedule) ruleOutDependents(g int) {
	for _, dependent := range s.plan.groups[g].dependents {
		if s.groupCutoff[dependent] > 0 {
			s.groupCutoff[dependent] = 0
			s.ruleOutDependents(dependent)
		}
	}
}

func (s *schedule) ruledOut(i int) bool {
	return i >= s.cutoff || (s.plan.groupOf != nil && i >= s.groupCutoff[s.plan.groupOf[i]])
}

// flush publishes results for as long as all before them are published.
func (s *schedule) flush() {
	for ; s.published < len(s.plan.tests); s.published++ {
		i := s.published
		result, decided := s.decided[i]
		if s.ruledOut(i) {
			result = s.plan.skipped(i)
		} else if !decided {
			break
		}
		delete(s.decided, i)
		s.publish(i, result)
	}
	s.advanced.Broadcast()
}
