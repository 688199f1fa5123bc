package soak_test

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// adders print the sum of two numbers and KEY, and exit with CODE. Each
// submission has its own KEY, so no build or result can pass for another's.
var adders = map[string]struct{ file, source string }{
	"c": {"main.c", `#include <stdio.h>
int main(void) { long a, b; if (scanf("%ld %ld", &a, &b) != 2) return 1; printf("%ld\n", a + b + KEY); return CODE; }`},
	"cpp": {"main.cpp", `#include <iostream>
int main() { long a, b; std::cin >> a >> b; std::cout << a + b + KEY << '\n'; return CODE; }`},
	"python": {"main.py", `a, b = map(int, input().split())
print(a + b + KEY)
raise SystemExit(CODE)`},
	"bash": {"main.sh", `read -r a b
echo $((a + b + KEY))
exit CODE`},
	"javascript": {"main.js", `const [a, b] = require("fs").readFileSync(0, "utf8").split(" ").map(Number);
console.log(a + b + KEY);
process.exitCode = CODE;`},
	"java": {"Main.java", `public class Main { public static void main(String[] args) {
	var in = new java.util.Scanner(System.in);
	System.out.println(in.nextLong() + in.nextLong() + KEY);
	System.exit(CODE);
} }`},
	"go": {"main.go", `package main
import ("fmt"; "os")
func main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a + b + KEY); os.Exit(CODE) }`},
	"rust": {"main.rs", `fn main() {
	let mut line = String::new();
	std::io::stdin().read_line(&mut line).unwrap();
	println!("{}", line.split_whitespace().map(|w| w.parse::<i64>().unwrap()).sum::<i64>() + KEY);
	std::process::exit(CODE);
}`},
}

// expectation is the only right outcome of a submission.
type expectation struct {
	kind    string
	verdict api.Verdict
	passed  int
	// exitCode is that of each test, if the verdict is a runtime error.
	exitCode int
}

const testsEach = 3

// roomy limits are far from what any program here needs, unless it is endless.
func roomy() api.Limits {
	return api.Limits{CPU: api.Duration(20 * time.Second), Wall: api.Duration(2 * time.Minute), Memory: 256 * api.MiB}
}

func problem(key int, limits api.Limits) api.Problem {
	p := api.Problem{Limits: limits}
	for i := range testsEach {
		p.Tests = append(p.Tests, api.Test{
			Input: api.Text(fmt.Sprintln(i, 7*i)), Answer: api.Text(fmt.Sprintln(8*i + key)), Hidden: i == testsEach-1,
		})
	}
	return p
}

// ordinary returns a solution that is right five times in eight.
func ordinary(key int, language string, roll int) (api.Submission, expectation) {
	want, added, tail := expectation{verdict: api.VerdictAccepted, passed: testsEach}, key, ""
	switch roll % 8 {
	case 1:
		want, added = expectation{verdict: api.VerdictWrongAnswer}, key+1_000_000
	case 3:
		want = expectation{verdict: api.VerdictRuntimeError, exitCode: 3}
	case 5:
		want, tail = expectation{verdict: api.VerdictCompileError}, "\n)("
	}
	want.kind = language
	adder := adders[language]
	source := strings.NewReplacer("KEY", fmt.Sprint(added), "CODE", fmt.Sprint(want.exitCode)).Replace(adder.source) + tail
	return api.Submission{
		Language: language, Files: map[string]api.Source{adder.file: api.Text(source)}, Problem: problem(key, roomy()),
	}, want
}

//go:embed testdata/hostile.c
var hostileSource string

// hostile returns a solution that can reach one limit and no other. It starts program,
// which is hostileSource built beforehand, since compiling in the guest is slow.
func hostile(key, roll int, program api.Source) (api.Submission, expectation) {
	const noSpace = 28
	var want expectation
	limits, brief := roomy(), api.Duration(harness.Margin(100*time.Millisecond))
	switch roll % 5 {
	case 0:
		want, limits.CPU, limits.Processes = expectation{kind: "fork loop", verdict: api.VerdictTimeLimit}, brief, 32
	case 1:
		want, limits.Memory = expectation{kind: "40 GB allocation", verdict: api.VerdictMemoryLimit}, harness.Scale(limits.Memory)
	case 2:
		want, limits.Disk = expectation{kind: "disk filler", verdict: api.VerdictRuntimeError, exitCode: noSpace}, harness.Scale(32*api.MiB)
	case 3:
		want, limits.Output = expectation{kind: "output flood", verdict: api.VerdictOutputLimit}, harness.Scale(16*api.MiB)
	case 4:
		want, limits.CPU = expectation{kind: "endless loop", verdict: api.VerdictTimeLimit}, brief
	}
	source := fmt.Sprintf("exec ./hostile '%s' # %d\n", want.kind, key)
	s := api.Submission{Language: "bash", Files: map[string]api.Source{"main.sh": api.Text(source)}, Problem: problem(key, limits)}
	s.Problem.ExactLimits = true
	for i := range s.Problem.Tests {
		s.Problem.Tests[i].Files = map[string]api.Source{"hostile": program}
	}
	return s, want
}

func (want expectation) check(r *api.Report) error {
	if r.State != api.StateDone || r.Verdict != want.verdict || r.Passed != want.passed || len(r.Tests) != testsEach {
		return fmt.Errorf("want %s with %d passed", want.verdict, want.passed)
	}
	each := want.verdict
	if each == api.VerdictCompileError {
		each = api.VerdictSkipped
	}
	for i, test := range r.Tests {
		shown := i < testsEach-1
		if test.Verdict != each || shown && each == api.VerdictRuntimeError && test.ExitCode != want.exitCode {
			return fmt.Errorf("test %s: want %s with exit code %d", test.Name, each, want.exitCode)
		}
	}
	return nil
}
