package languages_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestSanitizersReportWhatThePlainLanguagesMiss(t *testing.T) {
	t.Parallel()
	const header = "#include <stdio.h>\n#include <stdlib.h>\n"
	for id, file := range map[string]string{"c-sanitize": "main.c", "cpp-sanitize": "main.cpp"} {
		// One build serves all: the input's first number picks the fault. The leak is none.
		s := sum(id, one(file, header+`int main(void) {
			int fault, *volatile list = (int *)calloc(4, sizeof(int));
			if (scanf("%d", &fault) != 1) return 1;
			if (fault == 1) list[4] = 1;
			if (fault == 2) list[0] = 2147483646 + fault;
			if (fault == 3) free(list);
			printf("%d\n", 5 + list[1]);
		}`))
		judge(t, shared, withInput(s, "0"), api.VerdictAccepted)
		for input, want := range map[string]string{"1": "heap-buffer-overflow", "2": "signed integer overflow", "3": "heap-use-after-free"} {
			report := judge(t, shared, withInput(s, input), api.VerdictRuntimeError).Tests[0].Stderr.String()
			if !strings.Contains(report, want) || !strings.Contains(report, file+":") {
				t.Errorf("%s: want %s and its line in:\n%s", id, want, report)
			}
		}
	}
}

func withInput(s api.Submission, input string) api.Submission {
	s.Problem.Tests = []api.Test{{Input: api.Text(input), Answer: api.Text("5")}}
	return s
}

func TestSanitizersLeaveTheExtensionsToThePlainLanguages(t *testing.T) {
	onHost(t)
	all, err := shared.Client.Languages(t.Context())
	harness.Must(t, err)
	first := map[string]string{}
	for _, l := range slices.Backward(all) {
		for _, extension := range l.Extensions {
			first[extension] = l.ID
		}
	}
	for extension, id := range first {
		if strings.HasSuffix(id, "-sanitize") {
			t.Errorf("%s means %s", extension, id)
		}
	}
}
