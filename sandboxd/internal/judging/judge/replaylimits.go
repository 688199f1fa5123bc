package judge

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
)

// earlierLimits returns the limits that one of the problem's own programs had in the judging
// that is replayed, without and with allowances. They are zero where the record has none.
//
// Most of them are defaults, far above what such a program uses. So one that this host cannot
// give is lowered, which the comparison shows, and does not refuse the replay.
func (c *Case) earlierLimits(role int) (base, applied api.Limits) {
	runs, program := c.judge.Runner, ownPrograms(&c.submission.Problem)[role]
	if program == nil {
		return base, applied
	}
	was, most := Repeated(c.submission).Toolchain(roleName(role)), runs.Limits.Max
	if budget := runs.Queue.Memory(); budget > 0 && program.Limits.Memory == 0 {
		most.Memory = min(most.Memory, budget/2) // As for the default.
	}
	// A bundle's record is only its author's word.
	available := func(limits api.Limits) bool {
		resolved, refusal := runs.Limits.Resolve(limits)
		return refusal == nil && resolved == limits
	}
	if base = config.Clamp(was.BaseLimits, most); !available(base) {
		return api.Limits{}, api.Limits{}
	}
	if applied = config.Clamp(was.Limits, runs.Limits.Max); base != was.BaseLimits || !available(applied) {
		return base, api.Limits{}
	}
	return base, applied
}

func (c *Case) appliedByRole() map[string]api.Limits {
	byRole := map[string]api.Limits{}
	for role := range roles {
		_, byRole[roleName(role)] = c.earlierLimits(role)
	}
	return byRole
}

// noteLimits keeps, for the record, what earlierLimits will need.
func (p *programs) noteLimits(tests *trial.Trial) {
	for role := range roles {
		p[role].baseLimits, p[role].limits = tests.LimitsOf(roleName(role))
	}
}
