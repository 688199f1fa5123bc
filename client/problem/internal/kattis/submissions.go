package kattis

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem/internal/conf"
	"github.com/sandboxd/sandboxd/client/problem/internal/model"
	"github.com/sandboxd/sandboxd/client/problem/internal/read"
	"github.com/sandboxd/sandboxd/client/problem/internal/tree"
)

// Bounds on the work of matching patterns against submissions and tests.
const (
	maxSubmissions = 1000
	maxPatterns    = 1000
)

// pattern is one entry of submissions.yaml.
type pattern struct {
	*model.Glob
	language, entrypoint string
	// rules[0] is about all tests, and the others about some.
	rules []model.Rule
	// replaces says that rules[0] takes the place of a folder's own rule.
	replaces bool
}

// ReadSubmissions reads submissions/ as in a plain folder, for a format that has none of its own.
func ReadSubmissions(root *tree.Node, into *model.Problem) error {
	return (&reader{Problem: into, version: plain}).readSubmissions(root)
}

func (p *reader) readSubmissions(root *tree.Node) error {
	submissions := root.Child("submissions")
	if p.leavesOut(submissions, submissions.Err()) {
		return nil
	}
	patterns, err := p.readPatterns(readYAML(submissions.Child("submissions.yaml"), nil))
	if err != nil {
		return err
	}
	for _, folder := range submissions.List() {
		if p.leavesOut(folder, folder.Err()) {
			continue
		}
		for _, n := range folder.List() {
			if len(p.Submissions) == maxSubmissions {
				return fmt.Errorf("%s: more than %d submissions", n.Path, maxSubmissions)
			}
			if _, ext := n.Split(); ext != ".disabled" { // BAPCtools' way to put one aside
				p.leavesOut(n, p.addSubmission(folder, n, patterns))
			}
		}
	}
	for _, pat := range patterns {
		if !pat.replaces && !slices.ContainsFunc(p.Submissions, func(s model.Submission) bool { return pat.Covers(s.Name) }) {
			p.Warn("submissions/submissions.yaml: %q matches no submission", pat.Text)
		}
	}
	return nil
}

// leavesOut warns if there is a reason to do without n, which judging does not need.
func (p *reader) leavesOut(n *tree.Node, reason error) bool {
	if reason != nil {
		p.Warn("%s: left out, since %v", n.Path, reason)
	}
	return reason != nil
}

// addSubmission says why it cannot.
func (p *reader) addSubmission(folder, n *tree.Node, patterns []pattern) error {
	program, err := p.readProgram(n)
	if err != nil || len(program.Files) == 0 {
		return err
	}
	s := model.Submission{Name: path.Join(folder.Name, n.Name), Label: strings.ToLower(folder.Name), Program: program}
	program.Main = firstScript(program.Files)
	replaced := false
	for _, pat := range patterns {
		if pat.Covers(s.Name) {
			replaced = replaced || pat.replaces
			program.Language, program.Main = cmp.Or(pat.language, program.Language), cmp.Or(pat.entrypoint, program.Main)
			s.Rules = append(s.Rules, pat.rules...)
		}
	}
	t, badTag := readTags(program.Files)
	if !replaced {
		s.Rules = slices.Insert(s.Rules, 0, p.labelRule(s.Label, t))
	}
	if !slices.ContainsFunc(s.Rules, model.Rule.Constrains) {
		return cmp.Or(badTag, errors.New("nothing says what verdict it should get"))
	}
	if badTag != nil {
		p.Warn("%s: only its folder counts, since %v", n.Path, badTag)
	}
	p.Submissions = append(p.Submissions, s)
	return nil
}

// labelRule returns what a submission's folder and tags stand for.
func (p *reader) labelRule(folder string, t tags) model.Rule {
	own, known := folderRule(folder, p.version)
	if folder == "accepted" && p.config.customScore {
		// As in problemtools, since a heuristic need not solve every test.
		own.Permitted, own.Verdicts = model.AnyOutcome&^model.TLE, []api.Verdict{api.VerdictAccepted}
	}
	tagged := t.results != nil || t.score != nil
	if known && !tagged && (!p.home.isDOMjudge() || p.version.current() || domjudgeVerdicts(folder) == nil) {
		return own
	}
	// DOMjudge looks only at the final verdict. The tests' verdicts still say which runs bound the time limit.
	r := t.rule(folder)
	switch {
	case slices.Equal(r.Verdicts, domjudgeVerdicts("correct")):
		r.Permitted, r.Untimed = model.AC, false
	case slices.Equal(r.Verdicts, domjudgeVerdicts("timelimit")):
		r.Required, r.Untimed = model.TLE, false
	}
	return r
}

func (p *reader) readPatterns(doc conf.Value) ([]pattern, error) {
	var patterns []pattern
	count := 0
	for text, entry := range doc.Pairs() {
		g, err := model.ParseGlob(tree.CleanName(text))
		if err != nil {
			entry.Failf("%w", err)
			break
		}
		all, replaces := folderRule(text, p.version)
		all.Untimed = false
		pat := pattern{Glob: g, replaces: replaces, rules: []model.Rule{all}}
		for key, v := range entry.Pairs() {
			switch {
			case key == "authors", key == "model_solution":
			case key == "language":
				pat.language = v.Text()
			case key == "entrypoint":
				pat.entrypoint = v.Text()
			case readRuleKey(&pat.rules[0], key, v):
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
			applyBound(&pat.rules[i])
		}
		patterns = append(patterns, pat)
	}
	return patterns, doc.Err()
}

func (p *reader) readScopedRule(text string, entry conf.Value) model.Rule {
	r := model.Rule{Permitted: model.AnyOutcome, Required: model.AnyOutcome}
	var err error
	if r.Scope, err = model.ParseGlob(tree.CleanName(text)); err != nil {
		entry.Failf("%w", err)
	} else if !slices.ContainsFunc(p.Tests, func(t model.Test) bool { return r.Covers(t.Name) }) {
		p.Warn("%s: matches no test", entry.Where())
	}
	for key, v := range entry.Pairs() {
		if !readRuleKey(&r, key, v) {
			v.Unknown()
		}
	}
	return r
}

func readRuleKey(r *model.Rule, key string, v conf.Value) bool {
	switch key {
	case "permitted":
		r.Permitted = readOutcomes(v)
	case "required":
		r.Required = readOutcomes(v)
	case "message":
		r.Message = v.Text()
	case "score":
		ends := v.Items()
		if len(ends) != 1 && len(ends) != 2 {
			v.Failf("expected a number, or a list of two")
			break
		}
		lo := ends[0].Number(-read.MaxPoints, read.MaxPoints)
		r.Score = []float64{lo, ends[len(ends)-1].Number(lo, read.MaxPoints)}
	case "use_for_time_limit":
		if r.Bound = v.Text(); r.Bound != "lower" && r.Bound != "upper" {
			r.Untimed = !v.Bool()
		}
	default:
		return false
	}
	return true
}

// applyBound adds what use_for_time_limit implies, once all keys are read.
func applyBound(r *model.Rule) {
	switch r.Bound {
	case "lower":
		r.Permitted &^= model.TLE
	case "upper":
		r.Required = model.TLE
	}
}

func readOutcomes(v conf.Value) (set model.Outcomes) {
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

// folderRule returns what a folder below submissions/ stands for.
func folderRule(folder string, format version) (r model.Rule, ok bool) {
	r = model.Rule{Permitted: model.AnyOutcome, Required: model.AnyOutcome, Untimed: !format.current()}
	switch folder {
	case "accepted":
		r.Permitted, r.Untimed = model.AC, false
	case "partially_accepted":
		r.Partial = true
	case "rejected":
		r.Required = model.WA | model.TLE | model.RTE
	case "wrong_answer":
		r.Permitted, r.Required = model.AC|model.WA, model.WA
	case "time_limit_exceeded":
		r.Permitted, r.Required, r.Untimed = model.AC|model.TLE, model.TLE, false
		if !format.current() {
			r.Permitted |= model.WA
		}
	case "run_time_error":
		r.Required = model.RTE
		if format.current() {
			r.Permitted = model.AC | model.RTE
		}
	case "brute_force":
		r.Permitted, r.Required = model.AC|model.TLE|model.RTE, model.TLE|model.RTE
	default:
		return r, false
	}
	return r, true
}
