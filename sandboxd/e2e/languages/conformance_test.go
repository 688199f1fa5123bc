package languages_test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// conformanceCase is an entry of cases.toml, which describes the fields.
type conformanceCase struct {
	Program     string      `toml:"program"`
	Input       []piece     `toml:"input"`
	Answer      []piece     `toml:"answer"`
	ByID        bool        `toml:"by_id"`
	Tests       int         `toml:"tests"`
	Memory      size        `toml:"memory"`
	ExactLimits bool        `toml:"exact_limits"`
	InputFile   string      `toml:"input_file"`
	OutputFile  string      `toml:"output_file"`
	Names       []string    `toml:"names"`
	Comment     string      `toml:"comment"`
	Want        api.Verdict `toml:"want"`
}

type piece struct {
	Text  string `toml:"text"`
	Times int    `toml:"times"`
}

func TestConformance(t *testing.T) {
	cases := readTable[map[string]conformanceCase](t, "cases.toml")
	eachSuite(t, func(t *testing.T, s suite) {
		s.checkDeclarations(t, cases)
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			if reason, lacks := s.Lacks[name]; lacks {
				t.Logf("no %s: %s", name, reason)
				continue
			}
			c := cases[name]
			c.Want = cmp.Or(s.Differs[name].Want, c.Want, api.VerdictAccepted)
			t.Run(name, func(t *testing.T) { c.run(t, s) })
		}
	})
}

func (s suite) checkDeclarations(t *testing.T, cases map[string]conformanceCase) {
	check := func(name, reason string) {
		if _, known := cases[name]; !known || reason == "" {
			t.Errorf("language.toml: %q must be a case, and have a reason", name)
		}
	}
	for name, reason := range s.Lacks {
		check(name, reason)
	}
	for name, difference := range s.Differs {
		check(name, difference.Reason)
	}
}

func (c conformanceCase) run(t *testing.T, s suite) {
	p := s.program(t, c.Program)
	if c.Comment != "" {
		p.source = c.withComment(t, p.source)
	}
	if c.Names == nil {
		judge(t, shared, c.submission(t, s, p), c.Want)
		return
	}
	extension := filepath.Ext(p.name)
	for _, name := range slices.Concat(c.Names, s.Names) {
		p.name = name + extension
		t.Run(name, func(t *testing.T) { judge(t, shared, c.submission(t, s, p), c.Want) })
	}
}

func (c conformanceCase) submission(t *testing.T, s suite, p program) api.Submission {
	submission := s.submission(p)
	problem := &submission.Problem
	problem.Limits.Memory = cmp.Or(c.Memory.Size, problem.Limits.Memory)
	problem.ExactLimits, problem.InputFile, problem.OutputFile = c.ExactLimits, c.InputFile, c.OutputFile
	problem.Tests[0].Input, problem.Tests[0].Answer = c.data(t, c.Input), c.data(t, c.Answer)
	problem.Tests = slices.Repeat(problem.Tests, max(c.Tests, 1))
	return submission
}

func (c conformanceCase) data(t *testing.T, pieces []piece) api.Source {
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(strings.Repeat(p.Text, max(p.Times, 1)))
	}
	if c.ByID {
		return api.Stored(shared.Upload(t, strings.NewReader(text.String())))
	}
	return api.Text(text.String())
}

func (c conformanceCase) withComment(t *testing.T, source []byte) []byte {
	comment, err := hex.DecodeString(c.Comment)
	harness.Must(t, err)
	before, after, found := bytes.Cut(source, []byte("COMMENT"))
	if !found {
		t.Fatal("the program lacks the word COMMENT")
	}
	return slices.Concat(before, comment, after)
}
