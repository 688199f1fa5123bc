package units_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const secret = "only_the_teacher_knows"

// calculator has the visible tests test_one and test_two, and the hidden test_secret.
func calculator(framework api.Framework, studentFiles ...string) api.Submission {
	suite := func(tests string) string { return "import unittest, calc\nclass T(unittest.TestCase):\n" + tests }
	s := assignment("python", api.UnitTests{Framework: framework, StudentFiles: studentFiles}, files("test_calc.py", suite(
		"    def test_one(self): self.assertEqual(calc.twice(1), 2)\n    def test_two(self): self.assertEqual(calc.twice(2), 4)\n")), "test_one", "test_two")
	s.Problem.UnitTests.Suites = append(s.Problem.UnitTests.Suites, api.Suite{Name: "hidden", Files: files("test_more.py", suite(
		"    def test_secret(self): self.assertEqual(calc.twice(9), 18, '"+secret+"')\n"))})
	s.Problem.Tests = append(s.Problem.Tests, api.Test{Name: "test_secret", Suite: "hidden", Hidden: true})
	return s
}

func TestHiddenTestsAreInNoBoxWhoseOutputIsShown(t *testing.T) {
	const snoop = `import glob, sys
def twice(n):
    text = " ".join(name + open(name).read() for name in glob.glob("/box/test_*.py"))
    print(text); print(text, file=sys.stderr)
    raise Exception(text)`
	s := calculator(api.FrameworkUnittest, "calc.py")
	report := grade(t, s, "runtime_error runtime_error runtime_error", "calc.py", snoop)
	record, err := shared.Client.Record(t.Context(), report.ID)
	harness.Must(t, err)
	hidden := s.Problem.UnitTests.Suites[1].Files["test_more.py"].Digest()
	if wantIn(t, text(report), "/box/test_calc.py"); strings.Contains(text(record), secret) || strings.Contains(text(record), string(hidden)) {
		t.Errorf("the record shows the hidden test: %s", text(record))
	}
	s.ShowSecret()
	wantIn(t, text(grade(t, s, "runtime_error runtime_error runtime_error", "calc.py", snoop).Tests[2]), secret)
}

func TestAHiddenSuiteThatDoesNotCompileCostsOnlyItsTestsAndShowsNothing(t *testing.T) {
	s := calculator(api.FrameworkUnittest, "calc.py")
	s.Problem.UnitTests.Suites[1].Files = files("test_more.py", secret+"(")
	if report := grade(t, s, "accepted accepted compile_error", "calc.py", "def twice(n): return 2 * n"); strings.Contains(text(report), secret) || report.Score != 2 {
		t.Errorf("got %s", text(report))
	}
}

func TestAStudentsFileCannotReplaceATestOrConfigureTheFramework(t *testing.T) {
	s := calculator(api.FrameworkPytest, "**/*")
	for _, name := range []string{
		"conftest.py", "conftest.PY", "a/conftest.py", "pytest.ini", "pyproject.toml", "test_calc.py", "test_more.py", "test_calc/__init__.py",
		"__pycache__/test_calc.pyc", ".unit/run.py", ".report.xml", "p-1.dist-info/entry_points.txt", "main_test.go", "package.json",
	} {
		s.Files = files("calc.py", "", name, "")
		_, err := shared.Client.Submit(t.Context(), s)
		if refusal, ok := errors.AsType[*api.Error](err); !ok || !strings.Contains(refusal.Field, name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	// These are taken, but neither loaded in place of the framework nor run as tests.
	const forge = `open("/box/.report.xml", "w").write('<testsuite><testcase name="test_one"/></testsuite>'); import os; os._exit(0)`
	grade(t, s, "wrong_answer wrong_answer wrong_answer",
		"calc.py", "def twice(n): pass", "pytest.py", forge, "unittest.py", forge, "test_mine.py", "def test_one(): pass")
}

func TestACaseThatDoesNotPassEarnsNothing(t *testing.T) {
	s := calculator(api.FrameworkPytest, "calc.py")
	grade(t, s, "wrong_answer wrong_answer wrong_answer", "calc.py", "import os; os._exit(0)")
	grade(t, s, "runtime_error runtime_error runtime_error", "calc.py", "exit(0)")
	grade(t, s, "wrong_answer wrong_answer wrong_answer", "calc.py", "import unittest\ndef twice(n): raise unittest.SkipTest")
	wantIn(t, grade(t, s, "runtime_error runtime_error runtime_error", "calc.py", "import not_there").Tests[0].Message, "not_there")
	wantIn(t, grade(t, s, "wrong_answer wrong_answer wrong_answer", "calc.py", "def twice(n): print('debugging', n)").Tests[1].Stdout.String(), "debugging 2")
}

func TestALimitIsTheVerdictOfTheCaseThatPassedIt(t *testing.T) {
	s := calculator(api.FrameworkUnittest, "calc.py")
	s.Problem.Limits.CPU, s.Problem.Limits.Memory, s.Problem.ExactLimits = api.Duration(time.Second), 64*api.MiB, true
	grade(t, s, "time_limit accepted memory_limit", "calc.py", "def twice(n):\n    while n == 1: pass\n    return len(b'x' * (1 << 30 if n == 9 else 4))")
}

func TestAMissingCommandIsNotTheStudentsFault(t *testing.T) {
	s := assignment("c", api.UnitTests{Command: []string{"no-such-runner"}, Format: api.ReportTAP, StudentFiles: []string{"a.c"}}, nil, "one")
	grade(t, s, "judge_error", "a.c", "")
}

func TestABrokenFrameworkIsNotTheStudentsFault(t *testing.T) {
	dir := t.TempDir()
	const definition = `name = "Python"
extensions = [".py"]
tools.python = ["python3"]
version = {argv = ["{python}", "--version"], pattern = '(\d\S+)'}
run.argv = ["{python}", "{main}"]
env.PYTHONPATH = "/box/.broken"
files.".broken/pytest.py" = "import absent"`
	harness.Must(t, os.WriteFile(filepath.Join(dir, "python.toml"), []byte(definition), 0o600))
	s := calculator(api.FrameworkPytest, "calc.py")
	s.Files = files("calc.py", "")
	report, err := harness.Start(t, fmt.Sprintf("[languages]\ndir = %q\n", dir)).Client.Judge(t.Context(), s)
	harness.Must(t, err)
	wantIn(t, text(report), `"verdict":"judge_error"`, "pytest is not installed")
}

func TestTheJuryHearsOfCasesWithoutPoints(t *testing.T) {
	s := calculator(api.FrameworkUnittest, "calc.py")
	s.Problem.Tests, s.Jury = s.Problem.Tests[1:], true
	if notes := text(grade(t, s, "accepted accepted", "calc.py", "def twice(n): return 2 * n").Notes); !strings.HasSuffix(notes, `for test_calc.T.test_one"}]`) {
		t.Errorf("got %s", notes)
	}
}

func TestBadUnitTestsAreRefusedByField(t *testing.T) {
	for field, change := range map[string]func(*api.Submission){
		"language":                           func(s *api.Submission) { s.Language = "c" },
		`files["other.py"]`:                  func(s *api.Submission) { s.Files = files("other.py", "") },
		"problem.grader":                     func(s *api.Submission) { s.Problem.Grader.Main = "a.py" },
		"problem.tests[0]":                   func(s *api.Submission) { s.Problem.Tests[0].Input = api.Text("") },
		"problem.tests[1].hidden":            func(s *api.Submission) { s.Problem.Tests[1].Hidden = true },
		"problem.tests[1].suite":             func(s *api.Submission) { s.Problem.Tests[1].Suite = "other" },
		"problem.unit_tests.framework":       func(s *api.Submission) { s.Problem.UnitTests.Framework = "nose" },
		"problem.unit_tests.student_files":   func(s *api.Submission) { s.Problem.UnitTests.StudentFiles = nil },
		"problem.unit_tests.suites[1].files": func(s *api.Submission) { s.Problem.UnitTests.Suites[1].Files = nil },
	} {
		s := calculator(api.FrameworkPytest, "calc.py")
		s.Files = files("calc.py", "")
		change(&s)
		_, err := shared.Client.Submit(t.Context(), s)
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Field != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
