package judging_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func script(text string, tests ...api.Test) api.Submission {
	s := submission(tests...)
	s.Language, s.Files = "bash", map[string]api.Source{"main.sh": api.Text(text)}
	return s
}

func TestATestsFilesBehaveTheSameHoweverTheyWereSent(t *testing.T) {
	harness.HostOnly(t)
	const content = "question\n"
	id := shared.Upload(t, strings.NewReader(content))
	s := script(`for f in in.txt data/extra; do
		stat -c '%a %h' $f; test -O $f && echo own; read -r line <>$f; echo $line; echo changed >$f; mv $f moved; rm moved
	done`)
	for _, source := range []api.Source{api.Text(content), api.Stored(id), api.Stored(id)} {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{
			Input: source, Files: map[string]api.Source{"data/extra": source}, Answer: api.Text(strings.Repeat("644 1 own question ", 2)),
		})
	}
	s.Problem.InputFile = "in.txt"
	want(t, judge(t, s), api.VerdictAccepted, "accepted accepted accepted")
	if stored := shared.Download(t, id); stored != content {
		t.Errorf("the stored file now holds %q", stored)
	}
}

func TestACheckerCanOpenItsFilesForUpdateWhateverTheirSize(t *testing.T) {
	harness.HostOnly(t)
	large := strings.Repeat("1\n", 300_000)
	stored := api.Stored(shared.Upload(t, strings.NewReader(large)))
	s := script("cat", pair("1\n", "1\n"), api.Test{Input: stored, Answer: stored})
	s.Problem.Checker = api.Checker{Kind: api.CheckerTestlib, Program: api.Program{Language: "bash", Files: map[string]api.Source{
		// Its own name is one that the test's files need.
		"_test/check.sh": api.Text(`set -e; exec 3<>$1 4<>$2 5<>$3; cmp $2 $3`),
	}}}
	want(t, judge(t, s), api.VerdictAccepted, "accepted accepted")
}

func TestAnOutputFileIsNotTheProgramsMemory(t *testing.T) {
	const size = 20 * api.MiB
	answer := api.Stored(shared.Upload(t, strings.NewReader(strings.Repeat("y\n", int(size/2)))))
	test := func(input string) api.Test { return api.Test{Input: api.Text(input), Answer: answer} }
	s := script(`read -r bytes held; yes | head -c $bytes >out; dd if=/dev/zero of=/dev/null bs=${held}M count=1`,
		test(fmt.Sprint(int64(size), " 1")), test(fmt.Sprint(int64(size), " 18")), test("100000000 1"))
	s.Problem.OutputFile, s.Problem.ExactLimits = "out", true
	s.Problem.Limits.Memory, s.Problem.Limits.Output = 16*api.MiB, 24*api.MiB
	report := judge(t, s)
	want(t, report, api.VerdictMemoryLimit, "accepted memory_limit output_limit")
	if peak := report.Tests[0].Usage.Memory; peak > 16*api.MiB {
		t.Errorf("the peak is %v", peak)
	}
}

func TestAnExecutionsDataIsItsOwnHoweverItWasSent(t *testing.T) {
	harness.HostOnly(t)
	for _, source := range []api.Source{api.Text("1\n"), api.Stored(shared.Upload(t, strings.NewReader("1\n")))} {
		for language, files := range map[string]map[string]api.Source{
			"bash": {"main.sh": api.Text("echo 2 >>a.out; cat a.out")},
			"c": {"main.c": api.Text(`#include <stdio.h>
				int main(void) { FILE *f = fopen("a.out", "r+"); printf("%c\n2\n", fgetc(f)); }`)},
		} {
			files["a.out"] = source
			result, err := shared.Client.Execute(t.Context(), api.Execution{Language: language, Files: files})
			harness.Must(t, err)
			if result.Run == nil || result.Run.Stdout.String() != "1\n2\n" {
				t.Errorf("%s: got %s", language, encode(t, result))
			}
		}
	}
}
