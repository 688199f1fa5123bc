package soak_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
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

// hostile returns a program that can reach one limit and no other.
func hostile(key, roll int) (api.Submission, expectation) {
	const brief, noSpace = api.Duration(100 * time.Millisecond), 28
	var want expectation
	var body string
	limits := roomy()
	switch roll % 5 {
	case 0:
		want, limits.CPU, limits.Processes = expectation{kind: "fork loop", verdict: api.VerdictTimeLimit}, brief, 32
		// Once forks are refused it spins, or the kernel's memory for the refused ones could pile up.
		body = `for (;;) if (fork() < 0) for (volatile int i = 0; i < 100000; i++);`
	case 1:
		want = expectation{kind: "40 GB allocation", verdict: api.VerdictMemoryLimit}
		body = `volatile char *p = mmap(0, 40L << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	for (long i = 0; i < 40L << 30; i += 4096) p[i] = 1;`
	case 2:
		want, limits.Disk = expectation{kind: "disk filler", verdict: api.VerdictRuntimeError, exitCode: noSpace}, 32*api.MiB
		body = `int fd = creat("/tmp/fill", 0600); while (write(fd, block, sizeof block) > 0); return errno;`
	case 3:
		want, limits.Output = expectation{kind: "output flood", verdict: api.VerdictOutputLimit}, 16*api.MiB
		body = `for (;;) block[0] = write(1, block, sizeof block);`
	case 4:
		want, limits.CPU = expectation{kind: "endless loop", verdict: api.VerdictTimeLimit}, brief
		body = `for (;;);`
	}
	source := fmt.Sprintf(`#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
char block[65536] = "%d";
int main(void) { %s }`, key, body)
	s := api.Submission{Language: "c", Files: map[string]api.Source{"main.c": api.Text(source)}, Problem: problem(key, limits)}
	// The policy of C would refuse the first fork.
	s.Problem.Seccomp = "default"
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
