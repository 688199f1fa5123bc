package pinned

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const addressSource = `
#include <stdio.h>
#include <stdlib.h>
int main(void) {
	int local;
	printf("%p %p %p\n", (void *)&local, malloc(1), malloc(1 << 24));
}`

func TestDeterministicRunsRepeatAndOthersDoNot(t *testing.T) {
	d := harness.Start(t, "")
	files := map[string]api.Source{"a": d.Compiled(t, addressSource)}
	for name, run := range map[string]api.Run{
		"addresses":          {Argv: []string{"./a"}, Files: files, Seccomp: "strict"},
		"Python's set order": {Argv: []string{"python3", "-S", "-c", "print(*set(map(str, range(99))))"}},
	} {
		for _, run.Deterministic = range []bool{true, false} {
			first, second := d.Lines(t, run), d.Lines(t, run)
			if same := first[0] == second[0]; same != run.Deterministic {
				t.Errorf("%s, deterministic %t: %q, then %q", name, run.Deterministic, first, second)
			}
		}
	}
	d.WantLines(t, api.Run{
		Argv: []string{"sh", "-c", "echo $TZ $LC_ALL $PERL_HASH_SEED $(uname -n)"}, Deterministic: true,
		Env: map[string]string{"PERL_HASH_SEED": "7"},
	}, "UTC C.UTF-8 7 sandbox")
}

func TestADeterministicProblemAppliesItsLanguagesSettings(t *testing.T) {
	d := startWith(t, map[string]string{"say": `
name = "Say"
extensions = [".say"]
tools.sh = ["sh"]
version = {argv = ["{sh}", "-c", "echo 1"], pattern = '(\S+)'}
run.argv = ["{sh}", "{main}"]
deterministic = {args = ["-u"], env = {SEED = "5"}}
`})
	for deterministic, answer := range map[bool]string{true: "u 5 00040000", false: "00000000"} {
		s := submission("say", "", answer)
		s.Files["main.say"] = api.Text(`case $- in *u*) echo u;; esac; echo $SEED; cat /proc/self/personality`)
		s.Problem.Deterministic = deterministic
		accepted(t, d, s)
	}
}
