package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
)

// grade is the outcome of a test or a group, as the group around it sees it.
type grade struct {
	trial.Grade
	// lowest is the least credit of any test within.
	credit, lowest float64
	// at is the position of the test that decided the verdict, and last that of the last test.
	at, last int
	// unscored marks a test with a raw score that the checker did not give.
	unscored bool
}

func (g grade) accepted() bool { return g.Verdict == api.VerdictAccepted }
func (g grade) skipped() bool  { return g.Verdict == api.VerdictSkipped }
func (g grade) failed() bool   { return !g.accepted() && !g.skipped() }
func (g grade) faulted() bool {
	return g.Verdict == api.VerdictJudgeError || g.Verdict == api.VerdictInternalError
}

// tally takes the results of a plan's tests in order, and grades each group as it ends.
type tally struct {
	plan *plan
	// scorer is needed only for a group in which some test has run.
	scorer        func(args []string, parts []trial.Grade) trial.Grade
	tests, groups []grade
}

func newTally(p *plan) *tally { return &tally{plan: p, groups: make([]grade, len(p.groups))} }

// add is a publisher.
func (t *tally) add(i int, result api.TestResult) (failed []*group) {
	own := grade{Grade: trial.Grade{Verdict: result.Verdict, Score: result.Credit * t.plan.worth(i)}, credit: result.Credit, at: i, last: i}
	if result.Score != nil {
		own.Score = *result.Score
	} else if t.plan.tests[i].RawScore {
		own.Score, own.unscored = 0, true
	}
	for _, needed := range t.plan.groupOf[i].caps {
		if most := t.groups[needed.index].lowest; own.credit > most {
			own.Score, own.credit = own.Score*most/own.credit, most
		}
	}
	own.lowest = own.credit
	t.tests = append(t.tests, own)
	for g := t.plan.groupOf[i]; g != nil && g.last == i; g = g.parent {
		t.groups[g.index] = t.grade(g)
		if t.groups[g.index].failed() && g.parent != nil && !g.Ignored {
			failed = append(failed, g)
		}
	}
	return failed
}

// parts returns the grades that count in g. A fault counts wherever it is.
func (t *tally) parts(g *group) (parts []grade) {
	end := g.last
	for _, m := range g.members {
		part := t.tests[m.first]
		if m.group != nil {
			part = t.groups[m.group.index]
		}
		if m.first > end || m.group != nil && m.group.Ignored && !part.faulted() {
			continue
		}
		if parts = append(parts, part); g.StopOnFailure && part.failed() {
			end = min(end, part.last)
		}
	}
	return parts
}

func (t *tally) grade(g *group) grade {
	parts := t.parts(g)
	own := verdictOf(g, parts)
	own.Score, own.last, own.unscored = scoreOf(g, parts), g.last, false
	if g.Rule == api.RuleCustom && !own.faulted() {
		var judged []trial.Grade
		for _, part := range parts {
			if !part.skipped() {
				judged = append(judged, part.Grade)
			}
		}
		if len(judged) > 0 {
			if own.Grade = t.scorer(g.ScorerArgs, judged); own.Message != "" {
				own.Message = fmt.Sprintf("group %s: %s", g.Name, own.Message)
			}
		}
	}
	if g.Decimals != nil {
		own.Score = reformat(own.Score, 'f', *g.Decimals)
	}
	switch {
	case g.ZeroIfRejected && !own.accepted():
		own.Score = 0
	case g.MaxScore != nil && own.accepted() && own.Score-g.most > 1e-6*math.Abs(g.most):
		own.Grade = trial.Grade{
			Verdict: api.VerdictJudgeError,
			Message: fmt.Sprintf("group %s scores %v, but its maximum is %v", g.Name, rounded(own.Score), g.most),
		}
	}
	own.lowest = 1
	for _, part := range parts {
		own.lowest = min(own.lowest, part.lowest)
	}
	switch own.credit = 0; {
	case g.most > 0 && !g.unbounded():
		// The maximum has been rounded, and full marks must equal it.
		if rounded(own.Score) == rounded(g.most) || snapped(own.Score, g.most) == g.most {
			own.Score = g.most
		}
		own.credit = max(0, min(1, own.Score/g.most))
	case own.accepted():
		own.credit = 1
	}
	return own
}

// verdictOf returns the part whose verdict is the group's.
func verdictOf(g *group, parts []grade) grade {
	if len(parts) == 0 {
		return grade{Grade: trial.Grade{Verdict: api.VerdictAccepted}}
	}
	worst := slices.MaxFunc(parts, func(a, b grade) int {
		return cmp.Or(cmp.Compare(severity(a.Verdict, g.Verdict), severity(b.Verdict, g.Verdict)), cmp.Compare(b.at, a.at))
	})
	ran := slices.ContainsFunc(parts, func(part grade) bool { return !part.skipped() })
	if !worst.faulted() && (g.Verdict == api.AlwaysAccept && ran || g.AcceptIfAny && slices.ContainsFunc(parts, grade.accepted)) {
		worst.Verdict = api.VerdictAccepted
	}
	return worst
}

// severity ranks verdicts. Unless the rule is WorstError, the contestant's failures all rank alike.
func severity(verdict api.Verdict, rule api.VerdictRule) int {
	order := []api.Verdict{
		api.VerdictAccepted, api.VerdictSkipped, api.VerdictWrongAnswer, api.VerdictOutputLimit, api.VerdictWallLimit, api.VerdictTimeLimit,
		api.VerdictMemoryLimit, api.VerdictForbiddenSyscall, api.VerdictRuntimeError, api.VerdictCompileError,
		api.VerdictJudgeError, api.VerdictInternalError,
	}
	if own := (grade{Grade: trial.Grade{Verdict: verdict}}); own.failed() && !own.faulted() && rule != api.WorstError {
		verdict = api.VerdictWrongAnswer
	}
	return slices.Index(order, verdict)
}

// scoreOf applies every rule but RuleCustom.
func scoreOf(g *group, parts []grade) float64 {
	var scores []float64
	product, whole, scored := 1.0, true, false
	for _, part := range parts {
		if !part.unscored || !part.accepted() {
			scores = append(scores, part.Score)
		}
		product, whole, scored = product*part.credit, whole && part.accepted() && part.credit == 1, scored || !part.unscored
	}
	switch score, ok := combine(g.Rule, scores); {
	case ok && scored:
		return score
	case g.Rule == api.RuleProduct:
		return g.Points * product
	case whole:
		return g.Points
	}
	return 0
}

// faulted reports whether the submission's verdict is a fault. All tests have been added.
func (t *tally) faulted() bool { return t.groups[t.plan.root().index].faulted() }

// fill completes a report, once all tests have been added.
func (t *tally) fill(report *api.Report) {
	for _, test := range t.tests {
		if test.accepted() {
			report.Passed++
		}
	}
	for _, g := range t.plan.groups {
		own := t.groups[g.index]
		if own.Score != g.most {
			own.Score = rounded(own.Score)
		}
		if g.parent == nil {
			report.Verdict, report.Score, report.Message = own.Verdict, own.Score, own.Message
			if i := slices.IndexFunc(t.tests, grade.failed); own.skipped() && i >= 0 {
				// A failure that does not count has kept the tests that do from running.
				report.Verdict = t.tests[i].Verdict
			}
			break
		}
		report.Groups = append(report.Groups, api.GroupResult{
			Name: g.Name, Parent: g.Parent, Verdict: own.Verdict, Score: own.Score, MaxScore: g.shownMost(), Unbounded: g.unbounded(),
		})
	}
}
