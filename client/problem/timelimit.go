package problem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// PlainTimeLimit is for a plain folder that states none.
	PlainTimeLimit = 2 * time.Second
	// timingLimit is what submissions get while they are timed.
	timingLimit = api.Duration(time.Minute)
)

// DeriveTimeLimit judges the submissions that must not time out, and returns the
// slowest test's CPU time, times the package's multiplier, rounded up to its
// resolution. It leaves out submissions whose language the daemon lacks.
func (p *Package) DeriveTimeLimit(ctx context.Context, d Daemon, prob api.Problem) (time.Duration, error) {
	status, err := d.Status(ctx)
	if err != nil {
		return 0, err
	}
	prob.Limits.CPU, prob.Limits.Wall = atMost(timingLimit, status.Maximums.CPU), 0
	var slowest time.Duration
	timed, obstacle := false, errors.New("the package has no accepted submission")
	for _, s := range p.Submissions {
		rules := slices.DeleteFunc(slices.Clone(s.Expect.rules), func(r rule) bool { return r.untimed || r.permitted&tle != 0 })
		if len(rules) == 0 {
			continue
		}
		request, err := p.Submission(ctx, d, prob, s.Solution)
		if errors.Is(err, ErrLanguageUnavailable) || errors.Is(err, ErrInvalid) {
			obstacle = fmt.Errorf("%s: %w", s.Name, err)
			continue
		}
		if err != nil {
			return 0, fmt.Errorf("time %s: %w", s.Name, err)
		}
		// One that never ends must not take a minute on every test.
		request.Problem.StopOnFailure = !slices.ContainsFunc(rules, func(r rule) bool { return r.scope != nil || r.permitted != ac })
		report, err := d.Judge(ctx, request)
		if err != nil {
			return 0, fmt.Errorf("time %s: %w", s.Name, err)
		}
		if report.Verdict == api.VerdictInternalError || report.Verdict == api.VerdictCancelled {
			return 0, fmt.Errorf("time %s: %s: %s", s.Name, report.Verdict, report.Message)
		}
		if ok, why := (Expectation{rules: rules}).Check(report); !ok {
			obstacle = fmt.Errorf("%s: %s", s.Name, why)
			continue
		}
		// Wrong submissions may raise the limit, but alone they say nothing of it.
		timed = timed || s.Expect.folder == "accepted" || report.Verdict == api.VerdictAccepted
		for _, t := range report.Tests {
			if slices.ContainsFunc(rules, func(r rule) bool { return r.covers(t.Name) }) {
				slowest = max(slowest, t.Usage.CPU.Std())
			}
		}
	}
	if !timed {
		return 0, invalid(fmt.Errorf("no time limit is given, and none can be derived: %w", obstacle))
	}
	steps := math.Ceil(float64(slowest) * p.config.multiplier / float64(p.config.resolution))
	return time.Duration(max(1, steps)) * p.config.resolution, nil
}
