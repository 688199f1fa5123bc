package judge

import (
	"slices"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
)

// scoreDigits is how many significant digits a sum keeps. The rest is the noise
// of binary fractions: 0.1 and 0.2 points make 0.3.
const scoreDigits = 12

func rounded(score float64) float64 {
	clean, _ := strconv.ParseFloat(strconv.FormatFloat(score, 'g', scoreDigits, 64), 64) // It was just formatted.
	return clean
}

func (p *plan) maxScore() float64 {
	if p.groupOf == nil {
		return float64(len(p.tests))
	}
	var total float64
	for _, group := range p.groups {
		total += group.Points
	}
	return rounded(total)
}

// worth is what full credit on a test stands for, in points.
func (p *plan) worth(i int) float64 {
	if p.groupOf == nil {
		return 1
	}
	group := p.groups[p.groupOf[i]]
	if group.Rule == api.RuleSum {
		return group.Points / float64(len(group.tests))
	}
	return group.Points
}

// score fills in what follows from report.Tests, which has every test.
func (p *plan) score(report *api.Report) {
	var all tally
	for i := range report.Tests {
		all.add(&report.Tests[i])
	}
	report.Verdict, report.Passed, report.Score = all.verdict, all.passed, rounded(all.credit)
	if p.groupOf == nil {
		return
	}
	var total float64
	for _, group := range p.groups {
		var own tally
		for _, i := range group.tests {
			own.add(&report.Tests[i])
		}
		score := group.Points * own.share(group.Rule)
		total += score
		if score != group.Points {
			score = min(rounded(score), group.Points)
		}
		report.Groups = append(report.Groups, api.GroupResult{
			Name: group.Name, Verdict: own.verdict, Score: score, MaxScore: group.Points,
		})
	}
	report.Score = rounded(total)
}

// tally sums up tests, which are added in order.
type tally struct {
	verdict        api.Verdict
	count, passed  int
	credit, lowest float64
}

func (t *tally) add(result *api.TestResult) {
	if t.count == 0 {
		t.verdict, t.lowest = result.Verdict, result.Credit
	}
	if severity(result.Verdict) > severity(t.verdict) {
		t.verdict = result.Verdict
	}
	if result.Verdict == api.VerdictAccepted {
		t.passed++
	}
	t.count++
	t.credit += result.Credit
	t.lowest = min(t.lowest, result.Credit)
}

// share is the part of a group's points that was earned.
func (t *tally) share(rule api.Rule) float64 {
	switch {
	case rule == api.RuleSum:
		return t.credit / float64(t.count)
	case rule == api.RuleMin, t.lowest == 1:
		return t.lowest
	}
	return 0
}

// severity ranks verdicts. The contestant's failures all rank alike, so the first of them is reported.
func severity(verdict api.Verdict) int {
	const failure = api.VerdictWrongAnswer
	order := []api.Verdict{api.VerdictAccepted, api.VerdictSkipped, failure, api.VerdictJudgeError, api.VerdictInternalError}
	if rank := slices.Index(order, verdict); rank >= 0 {
		return rank
	}
	return slices.Index(order, failure)
}
