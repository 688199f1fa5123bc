package problem_test

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem"
)

const pytest = "framework: pytest\nsubmit: calc.py\n"

func TestAnAssignmentBecomesSuitesAndCases(t *testing.T) {
	p, prob := load(t, files{
		"assignment.yaml":   "\ufeffhidden: [test_b]\r\nvisible:\r\n  test_a[1-2]: 2.5\r\nimage: course\r\nmemory: 100\r\nnetwork: unix\r\n" + pytest,
		"visible/test_a.py": "a", "hidden/deep/test_b.py": "b", "common/data.csv": "1\r\n2", "common/run.sh": "echo\r\n",
	}.zip(t))
	equal(t, prob.Tests, []api.Test{
		{Name: "test_a[1-2]", Suite: "visible", Points: new(2.5)}, {Name: "test_b", Suite: "hidden", Hidden: true, Points: new(1.0)},
	})
	equal(t, *prob.UnitTests, api.UnitTests{
		Framework: api.FrameworkPytest, StudentFiles: []string{"calc.py"},
		Files: map[string]api.Source{"data.csv": api.Text("1\r\n2"), "run.sh": api.Text("echo\n").AsExecutable()},
		Suites: []api.Suite{
			{Name: "visible", Files: map[string]api.Source{"test_a.py": api.Text("a")}},
			{Name: "hidden", Files: map[string]api.Source{"deep/test_b.py": api.Text("b")}},
		},
	})
	equal(t, []any{p.Format, prob.Image, prob.Limits.Memory, prob.Network}, []any{problem.FormatAssignment, "course", 100 * api.MiB, api.NetworkUnix})
}

func TestABadAssignmentNamesItsFault(t *testing.T) {
	for settings, want := range map[string]string{
		pytest:                                   "needs visible or hidden",
		"framework: pytest\nvisible: [a]":        "needs submit",
		"submit: a\nvisible: [a]":                "either framework or command",
		"framework: nose":                        "assignment.yaml:1: framework",
		"command: make && ./test":                "no shell",
		pytest + "visible:\n  a: 1\n  b:":        `"b" has no points`,
		pytest + "visible: {a: -1}":              "assignment.yaml:3",
		pytest + "visible: [a]\nhidden: [a]":     "listed twice",
		pytest + "visible: [a]\nhidden: [b]":     "no files in hidden/",
		pytest + "hidden: [a]":                   "lists no visible cases",
		pytest + "visible: [a]\ntimelimit: 1000": "timelimit",
	} {
		all := files{"visible/test_a.py": "", "assignment.yaml": settings}
		_, err := problem.Open(all.folder(t))
		mentions(t, err, want)
	}
}
