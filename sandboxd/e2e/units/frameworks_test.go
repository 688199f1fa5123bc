package units_test

import (
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

// Each framework tests twice(n): "small" calls it with 1, "many" with 2 and 3, and "large" with 4.
// The solution has STEP where it can misbehave for n = 3.
var frameworks = map[api.Framework]struct {
	language, testFile, tests, file, solution string
	names                                     [3]string
	wrong, exit, crash                        string
}{
	api.FrameworkPytest: {
		language: "python", testFile: "tests/test_calc.py", file: "calc.py", solution: pythonSolution,
		tests: `import pytest
from calc import twice
def test_small(): assert twice(1) == 2
@pytest.mark.parametrize("n", [2, 3])
def test_many(n): assert twice(n) == 2 * n
class TestLarge:
    def test_it(self): assert twice(4) == 8`,
		names: [3]string{"test_small", "test_many", "tests/test_calc.py::TestLarge::test_it"},
		wrong: "return 77", exit: "import os; os._exit(0)", crash: "raise KeyboardInterrupt",
	},
	api.FrameworkUnittest: {
		language: "python", testFile: "tests/test_calc.py", file: "calc.py", solution: pythonSolution,
		tests: `import unittest
from calc import twice
class Calc(unittest.TestCase):
    def test_small(self): self.assertEqual(twice(1), 2)
    def test_many(self):
        for n in 2, 3:
            with self.subTest(n=n): self.assertEqual(twice(n), 2 * n)
class Large(unittest.TestCase):
    def test_it(self): self.assertEqual(twice(4), 8)`,
		names: [3]string{"test_small", "Calc.test_many", "Large"},
		wrong: "return 77", exit: "import os; os._exit(0)", crash: "raise KeyboardInterrupt",
	},
	api.FrameworkJUnit: {
		language: "java", testFile: "CalcTest.java", file: "Calc.java",
		solution: `public class Calc { static int twice(int n) { if (n == 3) { STEP; } return 2 * n; } }`,
		tests: `import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
public class CalcTest {
    @org.junit.jupiter.api.Test void small() { assertEquals(2, Calc.twice(1)); }
    @ParameterizedTest @ValueSource(ints = {2, 3}) void many(int n) { assertEquals(2 * n, Calc.twice(n)); }
    public static class InJUnit4 { @org.junit.Test public void large() { org.junit.Assert.assertEquals(8, Calc.twice(4)); } }
}`,
		names: [3]string{"small", "CalcTest.many", "large"},
		wrong: "return 77", exit: "System.exit(0)", crash: "Runtime.getRuntime().halt(9)",
	},
	api.FrameworkGo: {
		language: "go", testFile: "calc/calc_test.go", file: "calc/calc.go",
		solution: "package calc\nimport \"syscall\"\nvar _ = syscall.Exit\nfunc Twice(n int) int { if n == 3 { STEP }; return 2 * n }",
		tests: `package calc
import "testing"
func check(t *testing.T, n int) { if got := Twice(n); got != 2*n { t.Errorf("got %d", got) } }
func TestSmall(t *testing.T) { check(t, 1) }
func TestTable(t *testing.T) {
	t.Run("many", func(t *testing.T) { check(t, 2); check(t, 3) })
	t.Run("large one", func(t *testing.T) { check(t, 4) })
}`,
		names: [3]string{"TestSmall", "TestTable/many", "TestTable/large_one"},
		wrong: "return 77", exit: "syscall.Exit(0)", crash: "panic(1)",
	},
	api.FrameworkNode: {
		language: "javascript", testFile: "calc.test.mjs", file: "calc.js",
		solution: `exports.twice = (n) => { if (n == 3) { STEP } return 2 * n }`,
		tests: `import { test, describe, it } from "node:test";
import assert from "node:assert";
import { twice } from "./calc.js";
test("a small number", () => assert.equal(twice(1), 2));
describe("twice", () => {
  it("many", () => { for (const n of [2, 3]) assert.equal(twice(n), 2 * n); });
  it("is <large>", async () => assert.equal(await twice(4), 8));
});`,
		names: [3]string{"a small number", "twice.many", "is <large>"},
		wrong: "return 77", exit: "process.exit(0)", crash: "process.abort()",
	},
}

const pythonSolution = "def twice(n):\n    if n == 3:\n        STEP\n    return 2 * n\n"

func TestEachFrameworkGivesEachCaseItsOwnVerdict(t *testing.T) {
	for name, f := range frameworks {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			s := assignment(f.language, api.UnitTests{Framework: name, StudentFiles: []string{f.file}}, files(f.testFile, f.tests), f.names[:]...)
			s.Problem.Tests[2].Points = new(5.0)
			with := func(step string) string { return strings.Replace(f.solution, "STEP", step, 1) }

			report := grade(t, s, "accepted wrong_answer accepted", f.file, with(f.wrong))
			if wantIn(t, report.Tests[1].Message, "77"); report.Score != 6 || report.MaxScore != 7 || report.Tests[0].Usage != report.Tests[2].Usage {
				t.Errorf("want 6 of 7 points from one run, got %s", text(report))
			}
			// The case that ends the process fails, and takes no other with it.
			grade(t, s, "accepted wrong_answer accepted", f.file, with(f.exit))
			grade(t, s, "accepted runtime_error accepted", f.file, with(f.crash))
			report = grade(t, s, "skipped skipped skipped", f.file, with("("))
			if report.Verdict != api.VerdictCompileError {
				t.Errorf("got %s", text(report))
			}
		})
	}
}

func TestACommandReportsInTAPOrJUnit(t *testing.T) {
	const perl = `use Test::More tests => 3; require "./calc.pl";
is(twice(1), 2, "a well-known case"); is(twice(3), 6, "three"); SKIP: { skip "never", 1 }`
	s := assignment("perl", api.UnitTests{Command: []string{"{perl}", "calc.t"}, Format: api.ReportTAP, StudentFiles: []string{"*.pl"}},
		files("calc.t", perl), "a well-known case", "three", "3", "absent")
	grade(t, s, "accepted wrong_answer wrong_answer wrong_answer", "calc.pl", "sub twice { 2 } 1;")
	grade(t, s, "wrong_answer wrong_answer wrong_answer wrong_answer", "calc.pl", "sub twice { $_[0] == 3 ? CORE::exec('true') : 2 } 1;")

	const c = `#include <stdio.h>
#include <string.h>
int twice(int);
int main(int n, char **only) {
	FILE *f = fopen("out.xml", "w");
	fputs("<testsuites>", f);
	for (int i = 1; i < 4; i++)
		if (n == 1 || only[1][0] == '0' + i)
			fprintf(f, "<testcase classname='calc' name='%d'>%s</testcase>", i, twice(i) == 2 * i ? "" : "<failure message='no'/>");
	fputs("</testsuites>", f);
}`
	s = assignment("c", api.UnitTests{
		Build: []string{"{gcc}", "-o", "test", "{sources}"}, Command: []string{"./test", "{case}"}, Format: api.ReportJUnit, Report: "out.xml",
		StudentFiles: []string{"calc.c"},
	}, files("test.c", c), "1", "2", "3")
	grade(t, s, "accepted runtime_error wrong_answer", "calc.c", "int twice(int n) { return n == 2 ? *(volatile int *)0 : 2; }")
}
