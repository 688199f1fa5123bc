package problem

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// outcomes is a set of the four verdicts that the Kattis format knows.
type outcomes uint8

const (
	ac outcomes = 1 << iota
	wa
	tle
	rte
	anyOutcome = ac | wa | tle | rte
)

func (o outcomes) String() string {
	var names []string
	for i, name := range []string{"AC", "WA", "TLE", "RTE"} {
		if o&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// outcome is empty for a verdict that says nothing of the solution.
func outcome(v api.Verdict) outcomes {
	switch v {
	case api.VerdictAccepted:
		return ac
	case api.VerdictWrongAnswer:
		return wa
	case api.VerdictTimeLimit, api.VerdictWallLimit:
		return tle
	case api.VerdictRuntimeError, api.VerdictMemoryLimit, api.VerdictOutputLimit, api.VerdictForbiddenSyscall:
		return rte
	}
	return 0
}

// Expectation is what a package says of one of its submissions.
type Expectation struct {
	folder string
	rules  []rule
}

// rule is a requirement on the tests that scope matches, or on all if it is nil.
type rule struct {
	scope               *glob
	permitted, required outcomes
	message             string
	// score is an inclusive range, and partial asks for some points but not all.
	score   []float64
	partial bool
	// untimed keeps the rule out of the derived time limit.
	untimed bool
	// bound is the side of the time limit that the package says the rule is for.
	bound string
}

// folderRule returns what a folder below submissions/ stands for.
func folderRule(folder string, format Format) (r rule, ok bool) {
	r = rule{permitted: anyOutcome, required: anyOutcome, untimed: !format.current()}
	switch folder {
	case "accepted":
		r.permitted, r.untimed = ac, false
	case "partially_accepted":
		r.partial = true
	case "rejected":
		r.required = wa | tle | rte
	case "wrong_answer":
		r.permitted, r.required = ac|wa, wa
	case "time_limit_exceeded":
		r.permitted, r.required = ac|tle, tle
		if !format.current() {
			r.permitted |= wa
		}
	case "run_time_error":
		r.required = rte
		if format.current() {
			r.permitted = ac | rte
		}
	case "brute_force":
		r.permitted, r.required = ac|tle|rte, tle|rte
	default:
		return r, false
	}
	return r, true
}

// String returns the submission's folder, such as "wrong_answer".
func (e Expectation) String() string { return e.folder }

// MarshalText writes what String returns.
func (e Expectation) MarshalText() ([]byte, error) { return []byte(e.folder), nil }

// Check reports whether a finished report is as expected, and if not, why.
func (e Expectation) Check(report *api.Report) (ok bool, why string) {
	switch {
	case report.State != api.StateDone:
		return false, "it has not been judged to the end"
	case report.Verdict == api.VerdictCompileError:
		return false, "it does not compile"
	case outcome(report.Verdict) == 0:
		return false, strings.TrimSuffix(fmt.Sprintf("judging ended with %s: %s", report.Verdict, report.Message), ": ")
	}
	for _, r := range e.rules {
		if why := cmp.Or(r.checkTests(report), r.checkScore(report)); why != "" {
			return false, why
		}
	}
	return true, ""
}

func (r rule) covers(test string) bool { return r.scope == nil || r.scope.covers(test) }

func (r rule) checkTests(report *api.Report) string {
	var seen outcomes
	said := r.message == ""
	for _, t := range report.Tests {
		if !r.covers(t.Name) {
			continue
		}
		got := outcome(t.Verdict)
		// A skipped test counts as not accepted, in no particular way.
		if t.Verdict == api.VerdictSkipped && r.permitted != ac {
			continue
		}
		if got&r.permitted == 0 {
			return fmt.Sprintf("test %s is %s, but must be %s", t.Name, t.Verdict, r.permitted)
		}
		seen |= got
		said = said || strings.Contains(t.Message, r.message)
	}
	where := ""
	if r.scope != nil {
		where = " in " + r.scope.text
	}
	switch {
	case r.required != anyOutcome && seen&r.required == 0:
		return fmt.Sprintf("no test%s is %s", where, r.required)
	case !said:
		return fmt.Sprintf("no test%s has the message %q", where, r.message)
	}
	return ""
}

func (r rule) checkScore(report *api.Report) string {
	if r.partial && (report.Score <= 0 || !below(report.Score, report.MaxScore)) {
		return fmt.Sprintf("it scores %g of %g, but must get some points and not all", report.Score, report.MaxScore)
	}
	if r.score == nil {
		return ""
	}
	scores := []api.GroupResult{{Name: "secret", Score: report.Score}}
	if r.scope != nil {
		scores = slices.DeleteFunc(append(scores, report.Groups...), func(g api.GroupResult) bool { return !r.scope.matches(g.Name) })
	}
	if len(scores) == 0 {
		return fmt.Sprintf("a score is expected of %s, which is not scored on its own", r.scope.text)
	}
	for _, g := range scores {
		if below(g.Score, r.score[0]) || below(r.score[1], g.Score) {
			return fmt.Sprintf("%s scores %g, but must score from %g to %g", g.Name, g.Score, r.score[0], r.score[1])
		}
	}
	return ""
}

// below is a < b by more than a sum of fractions can be off.
func below(a, b float64) bool { return b-a > 1e-9*math.Max(1, math.Abs(b)) }
