package problem

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// Bounds on the work of matching patterns against submissions and tests.
const (
	maxSubmissions = 1000
	maxPatterns    = 1000
)

// pattern is one entry of submissions.yaml.
type pattern struct {
	*glob
	language, entrypoint string
	// rules[0] is about all tests, and the others about some.
	rules []rule
	// replaces says that rules[0] takes the place of a folder's own rule.
	replaces bool
}

func (p *Package) readSubmissions(submissions *tree.Node) error {
	patterns, err := p.readPatterns(readYAML(submissions.Child("submissions.yaml"), nil))
	if err != nil {
		return err
	}
	for _, folder := range submissions.List() {
		for _, n := range folder.List() {
			if len(p.Submissions) == maxSubmissions {
				return fmt.Errorf("%s: more than %d submissions", n.Path, maxSubmissions)
			}
			if err := p.addSubmission(folder, n, patterns); err != nil {
				return err
			}
		}
	}
	for _, pat := range patterns {
		if !pat.replaces && !slices.ContainsFunc(p.Submissions, func(s Submission) bool { return pat.covers(s.Name) }) {
			p.warn("submissions/submissions.yaml: %q matches no submission", pat.text)
		}
	}
	rank := func(s Submission) string { return strings.TrimPrefix(s.Expect.folder, "accepted") }
	slices.SortStableFunc(p.Submissions, func(a, b Submission) int { return cmp.Compare(rank(a), rank(b)) })
	return nil
}

func (p *Package) addSubmission(folder, n *tree.Node, patterns []pattern) error {
	s := Submission{Name: path.Join(folder.Name, n.Name), Expect: Expectation{folder: strings.ToLower(folder.Name)}}
	own, hasOwn := folderRule(s.Expect.folder, p.Format)
	var language, entrypoint string
	for _, pat := range patterns {
		if pat.covers(s.Name) {
			hasOwn = hasOwn && !pat.replaces
			language, entrypoint = cmp.Or(pat.language, language), cmp.Or(pat.entrypoint, entrypoint)
			s.Expect.rules = append(s.Expect.rules, pat.rules...)
		}
	}
	if hasOwn {
		s.Expect.rules = slices.Insert(s.Expect.rules, 0, own)
	}
	if !slices.ContainsFunc(s.Expect.rules, rule.constrains) {
		p.warn("%s: left out, since nothing says what verdict it should get", n.Path)
		return nil
	}
	var err error
	if s.Solution, err = p.readProgram(n); err != nil || len(s.Solution.Files) == 0 {
		return err
	}
	s.Solution.Language, s.Solution.Main = cmp.Or(language, s.Solution.Language), entrypoint
	s.Solution.runAllTests = true
	s.Solution.showHidden = slices.ContainsFunc(s.Expect.rules, func(r rule) bool { return r.message != "" })
	p.Submissions = append(p.Submissions, s)
	return nil
}

// constrains reports whether a submission could break r.
func (r rule) constrains() bool {
	return r.permitted != anyOutcome || r.required != anyOutcome || r.partial || r.score != nil || r.message != ""
}

func (p *Package) readPatterns(doc conf.Value) ([]pattern, error) {
	var patterns []pattern
	count := 0
	for text, entry := range doc.Pairs() {
		g, err := parseGlob(tree.CleanName(text))
		if err != nil {
			entry.Failf("%w", err)
			break
		}
		all, replaces := folderRule(text, p.Format)
		all.untimed = false
		pat := pattern{glob: g, replaces: replaces, rules: []rule{all}}
		for key, v := range entry.Pairs() {
			switch {
			case key == "authors", key == "model_solution":
			case key == "language":
				pat.language = v.Text()
			case key == "entrypoint":
				pat.entrypoint = v.Text()
			case pat.rules[0].readKey(key, v):
			case !v.IsMap():
				v.Unknown()
			case count+len(pat.rules) <= maxPatterns:
				pat.rules = append(pat.rules, p.readScopedRule(key, v))
			}
		}
		if count += len(pat.rules); count > maxPatterns {
			entry.Failf("more than %d patterns", maxPatterns)
			break
		}
		for i := range pat.rules {
			pat.rules[i].applyBound()
		}
		patterns = append(patterns, pat)
	}
	return patterns, doc.Err()
}

func (p *Package) readScopedRule(text string, entry conf.Value) rule {
	r := rule{permitted: anyOutcome, required: anyOutcome}
	var err error
	if r.scope, err = parseGlob(tree.CleanName(text)); err != nil {
		entry.Failf("%w", err)
	} else if !slices.ContainsFunc(p.tests, func(t testCase) bool { return r.covers(t.Name) }) {
		p.warn("%s: matches no test", entry.Where())
	}
	for key, v := range entry.Pairs() {
		if !r.readKey(key, v) {
			v.Unknown()
		}
	}
	return r
}

func (r *rule) readKey(key string, v conf.Value) bool {
	switch key {
	case "permitted":
		r.permitted = readOutcomes(v)
	case "required":
		r.required = readOutcomes(v)
	case "message":
		r.message = v.Text()
	case "score":
		ends := v.Items()
		if len(ends) != 1 && len(ends) != 2 {
			v.Failf("expected a number, or a list of two")
			break
		}
		lo := ends[0].Number(0, maxPoints)
		r.score = []float64{lo, ends[len(ends)-1].Number(lo, maxPoints)}
	case "use_for_time_limit":
		if r.bound = v.Text(); r.bound != "lower" && r.bound != "upper" {
			r.untimed = !v.Bool()
		}
	default:
		return false
	}
	return true
}

// applyBound adds what use_for_time_limit implies, once all keys are read.
func (r *rule) applyBound() {
	switch r.bound {
	case "lower":
		r.permitted &^= tle
	case "upper":
		r.required = tle
	}
}

func readOutcomes(v conf.Value) (set outcomes) {
	for _, word := range v.Words() {
		i := slices.Index([]string{"AC", "WA", "TLE", "RTE"}, word)
		if i < 0 {
			v.Failf("%q is not AC, WA, TLE or RTE", word)
			continue
		}
		set |= 1 << i
	}
	if set == 0 {
		v.Failf("no verdict is given")
	}
	return set
}
