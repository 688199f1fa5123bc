package problem_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem"
)

// withPyPy is a daemon that has PyPy too.
type withPyPy struct{ *daemon }

func (d withPyPy) Languages(ctx context.Context) ([]api.Language, error) {
	known, err := d.daemon.Languages(ctx)
	return append(known, api.Language{ID: "pypy", Name: "PyPy", Extensions: []string{".py"}, Available: true}), err
}

func python(source string) problem.Solution {
	return problem.Solution{Files: map[string][]byte{"a.py": []byte(source)}}
}

func TestPythonInAPackageIsPyPyUnlessSomethingSaysOtherwise(t *testing.T) {
	kattis, plain := files{}.with("data/secret/1"), files{}.with("1")
	only := func(code string) files {
		return files{"problem.yaml": current + "languages: [" + code + "]"}.with("data/secret/1")
	}
	for name, c := range map[string]struct {
		pkg                    files
		choice                 problem.Python
		language, source, want string
	}{
		"by extension":       {pkg: kattis, want: "pypy"},
		"by code":            {pkg: kattis, language: "python3", want: "pypy"},
		"by id":              {pkg: kattis, language: "python", choice: problem.PyPy, want: "python"},
		"by PyPy's id":       {pkg: kattis, language: "pypy", choice: problem.CPython, want: "pypy"},
		"chosen":             {pkg: kattis, choice: problem.CPython, want: "python"},
		"plain":              {pkg: plain, want: "python"},
		"plain, chosen":      {pkg: plain, choice: problem.PyPy, want: "pypy"},
		"restricted":         {pkg: only("python3"), want: "pypy"},
		"only NumPy allowed": {pkg: only("python3numpy"), want: "python"},
		"NumPy's code":       {pkg: kattis, language: "python3numpy", want: "python"},
		"import":             {pkg: kattis, source: "import sys, os.path as p, numpy as np", want: "python"},
		"import, wide":       {pkg: kattis, source: wide("def f():\r\n\tfrom scipy.sparse import x"), want: "python"},
		"import, second":     {pkg: kattis, source: "import sys; import numpy", want: "python"},
		"import, chosen":     {pkg: kattis, source: "import numpy", choice: problem.PyPy, want: "pypy"},
		"no import":          {pkg: kattis, source: "# import numpy\nimport numpyish\nnumpy = 1", want: "pypy"},
		"driver":             {pkg: files{"include/python3/__main__.py": "import a"}.with("data/secret/1"), want: "pypy"},
		"driver imports":     {pkg: files{"include/python3/__main__.py": "import numpy"}.with("data/secret/1"), want: "python"},
	} {
		t.Run(name, func(t *testing.T) {
			p, prob := load(t, c.pkg.zip(t))
			p.Python, p.OnWarning, prob.Limits.CPU = c.choice, func(w string) { t.Error(w) }, api.Duration(time.Second)
			solution := python(c.source)
			solution.Language = c.language
			s, err := p.Submission(t.Context(), withPyPy{&daemon{}}, prob, solution)
			must(t, err)
			equal(t, s.Language, c.want)
			equal(t, s.Problem.Grader.Main != "", strings.HasPrefix(name, "driver"))
		})
	}
}

func TestWithoutPyPyThereIsOneWarningOrARefusal(t *testing.T) {
	p, prob := load(t, files{".timelimit": "1"}.with("data/secret/1").zip(t))
	var warnings []string
	p.OnWarning = func(w string) { warnings = append(warnings, w) }
	_, err := p.Submission(t.Context(), &daemon{}, prob, problem.Solution{Files: map[string][]byte{"a.c": nil}})
	must(t, err)
	equal(t, len(warnings), 0)
	for range 2 {
		s, err := p.Submission(t.Context(), &daemon{}, prob, python(""))
		must(t, err)
		equal(t, s.Language, "python")
		equal(t, len(warnings), 1)
	}
	p.Python = problem.PyPy
	_, err = p.Submission(t.Context(), &daemon{}, prob, python(""))
	equal(t, errors.Is(err, problem.ErrLanguageUnavailable), true)
	p.Python = "jython"
	_, err = p.Submission(t.Context(), &daemon{}, prob, python(""))
	mentions(t, err, "jython")
}

func TestTheTimeLimitIsDerivedOnPyPyAndValidatorsKeepCPython(t *testing.T) {
	d := withPyPy{&daemon{judge: func(s api.Submission) *api.Report {
		equal(t, s.Problem.Checker.Language, "python")
		r := report("accepted")
		r.Tests[0].Usage.CPU = map[string]api.Duration{"pypy": api.Duration(time.Second), "python": api.Duration(9 * time.Second)}[s.Language]
		return r
	}}}
	p, _ := load(t, files{"problem.yaml": "validation: custom", "output_validators/v.py": "", "submissions/accepted/a.py": ""}.with("data/secret/1").zip(t))
	prob, err := p.Problem(t.Context(), d)
	must(t, err)
	limit, err := p.DeriveTimeLimit(t.Context(), d, prob)
	must(t, err)
	equal(t, limit, 5*time.Second)
}
