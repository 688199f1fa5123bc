package judge

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// plan is a problem's tests and groups, with names resolved to positions.
type plan struct {
	tests         []api.Test
	groups        []group
	stopOnFailure bool
	// groupOf has each test's group. It is nil for a problem without groups.
	groupOf []int
}

type group struct {
	*api.Group
	// tests is in ascending order and never empty.
	tests []int
	// dependents are the groups that name this one in DependsOn.
	dependents []int
}

// newPlan checks how a problem's tests and groups fit together, and names the
// tests that have no name.
func newPlan(problem *api.Problem) (*plan, *api.Error) {
	switch tests, groups := len(problem.Tests), len(problem.Groups); {
	case tests == 0:
		return nil, refuse.Invalid("problem.tests", "must hold at least one test")
	case tests > api.MaxTests:
		return nil, refuse.Invalid("problem.tests", "has %d tests; the most is %d", tests, api.MaxTests)
	case groups > api.MaxGroups:
		return nil, refuse.Invalid("problem.groups", "has %d groups; the most is %d", groups, api.MaxGroups)
	}
	p := &plan{tests: problem.Tests, stopOnFailure: problem.StopOnFailure}
	if err := p.nameTests(); err != nil {
		return nil, err
	}
	positions := make(map[string]int, len(problem.Groups))
	for g := range problem.Groups {
		spec := &problem.Groups[g]
		if err := checkGroup(g, spec); err != nil {
			return nil, err
		}
		if other, taken := positions[spec.Name]; taken {
			return nil, refuse.Invalid(groupField(g, "name"), "%.80q is also the name of problem.groups[%d]", spec.Name, other)
		}
		positions[spec.Name] = g
		p.groups = append(p.groups, group{Group: spec})
	}
	if err := p.fillGroups(positions); err != nil {
		return nil, err
	}
	if err := p.linkGroups(positions); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *plan) nameTests() *api.Error {
	positions := make(map[string]int, len(p.tests))
	for i := range p.tests {
		test := &p.tests[i]
		if test.Name == "" {
			test.Name = strconv.Itoa(i + 1)
		}
		if err := checkLabel(testField(i, "name"), test.Name); err != nil {
			return err
		}
		if other, taken := positions[test.Name]; taken {
			return refuse.Invalid(testField(i, "name"), "%.80q is also the name of problem.tests[%d]", test.Name, other)
		}
		positions[test.Name] = i
	}
	return nil
}

func checkGroup(g int, spec *api.Group) *api.Error {
	if err := checkLabel(groupField(g, "name"), spec.Name); err != nil {
		return err
	}
	if inRange := spec.Points >= 0 && spec.Points <= api.MaxPoints; !inRange {
		return refuse.Invalid(groupField(g, "points"), "must be from 0 to %.0f", api.MaxPoints)
	}
	switch spec.Rule {
	case "", api.RuleAll, api.RuleMin, api.RuleSum:
		return nil
	}
	return refuse.Invalid(groupField(g, "rule"), "must be %q, %q or %q, not %.80q", api.RuleAll, api.RuleMin, api.RuleSum, spec.Rule)
}

// checkLabel checks the name of a test or a group.
func checkLabel(field, name string) *api.Error {
	switch {
	case name == "":
		return refuse.Invalid(field, "must not be empty")
	case len(name) > api.MaxLabelBytes:
		return refuse.Invalid(field, "has %d bytes; the most is %d", len(name), api.MaxLabelBytes)
	case strings.ContainsFunc(name, unicode.IsControl):
		return refuse.Invalid(field, "must not contain control characters")
	}
	return nil
}

func (p *plan) fillGroups(positions map[string]int) *api.Error {
	for i := range p.tests {
		name := p.tests[i].Group
		g, known := positions[name]
		switch {
		case name == "" && len(p.groups) == 0:
			continue
		case name == "":
			return refuse.Invalid(testField(i, "group"), "is required, because the problem has groups")
		case !known:
			return refuse.Invalid(testField(i, "group"), "there is no group %.80q in problem.groups", name)
		}
		p.groupOf = append(p.groupOf, g)
		p.groups[g].tests = append(p.groups[g].tests, i)
	}
	for g, group := range p.groups {
		if len(group.tests) == 0 {
			return refuse.Invalid(fmt.Sprintf("problem.groups[%d]", g), "no test belongs to %.80q", group.Name)
		}
	}
	return nil
}

// linkGroups resolves dependencies. They point backwards among the groups and
// among the tests, so there is no cycle, and earlier tests alone decide whether
// a test is skipped.
func (p *plan) linkGroups(positions map[string]int) *api.Error {
	for g, group := range p.groups {
		for k, name := range group.DependsOn {
			field := groupField(g, fmt.Sprintf("depends_on[%d]", k))
			d, known := positions[name]
			if !known {
				return refuse.Invalid(field, "there is no group %.80q", name)
			}
			if d >= g {
				return refuse.Invalid(field, "%.80q must be listed before the group that depends on it", name)
			}
			needed := &p.groups[d]
			if last := needed.tests[len(needed.tests)-1]; last > group.tests[0] {
				return refuse.Invalid(field, "the tests of %.80q must come first, but problem.tests[%d] follows problem.tests[%d]",
					name, last, group.tests[0])
			}
			if n := len(needed.dependents); n > 0 && needed.dependents[n-1] == g {
				return refuse.Invalid(field, "%.80q is listed twice", name)
			}
			needed.dependents = append(needed.dependents, g)
		}
	}
	return nil
}

// skipped is the result of a test that in-order judging does not reach.
func (p *plan) skipped(i int) api.TestResult {
	return api.TestResult{Name: p.tests[i].Name, Group: p.tests[i].Group, Verdict: api.VerdictSkipped}
}
