package problem_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestGroupsAreFlattenedToTheSameScore(t *testing.T) {
	const lenient = "on_reject: continue\ngrader_flags: accept_if_any_accepted\n"
	legacy := func(root, secret, a, b string) files {
		return files{"problem.yaml": "type: scoring", "data/testdata.yaml": root, "data/secret/testdata.yaml": secret, "data/secret/a/testdata.yaml": a, "data/secret/b/testdata.yaml": b}
	}
	modern := func(secret, a, b string) files {
		return files{"problem.yaml": scoring, "data/secret/test_group.yaml": secret, "data/secret/a/test_group.yaml": a, "data/secret/b/test_group.yaml": b}
	}
	const ignore, min30 = "on_reject: continue\ngrader_flags: ignore_sample", "grader_flags: min\naccept_score: 30\non_reject: break"
	for _, c := range []struct {
		name string
		files
		want string
	}{
		{"subtasks", legacy(ignore, lenient, min30, min30), "sample 0 all; secret/a 30 all stops; secret/b 30 all stops"},
		{"inherited flags", legacy(ignore, lenient, "accept_score: 5", min30), "sample 0 all; secret/a 10 sum; secret/b 30 all stops"},
		{"a rejected sum is nothing", legacy(ignore, lenient, "grader_flags: sum", min30), "sample 0 all; secret/a 2 all; secret/b 30 all stops"},
		{"break between groups", legacy("grader_flags: ignore_sample", "grader_flags: always_accept", min30, min30), "sample 0 all stops; secret/a 30 all stops after sample; secret/b 30 all stops after secret/a"},
		{"defaults", legacy("", "", "", ""), "sample 1 all stops; secret 3 all stops after sample"},
		{"minimum of groups", legacy(ignore, "grader_flags: min", "accept_score: 7", min30), "sample 0 all; secret 7 all"},
		{"current", modern("", "max_score: 40", "max_score: 60\nscore_aggregation: min\nrequire_pass: secret/a"), "sample 0 all; secret/a 40 all; secret/b 60 min after secret/a"},
		{"secret needs sample", modern("require_pass: sample", "max_score: 40\nscore_aggregation: sum", "max_score: 60"), "sample 0 all; secret/a 40 sum after sample; secret/b 60 all after sample"},
		{"secret is pass-fail", modern("score_aggregation: pass-fail", "", ""), "sample 0 all; secret 100 all"},
		{"secret is a minimum", modern("score_aggregation: min", "max_score: 40", "max_score: 60"), "sample 0 all; secret 40 all"},
		{"folders are not groups", files{"problem.yaml": scoring}, "sample 0 all; secret 100 sum"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, prob := load(t, c.with("data/sample/1", "data/secret/a/1", "data/secret/a/2", "data/secret/b/1").zip(t))
			var got []string
			for _, g := range prob.Groups {
				s := fmt.Sprint(g.Name, " ", g.Points, " ", g.Rule)
				if g.StopOnFailure {
					s += " stops"
				}
				if len(g.DependsOn) > 0 {
					s += " after " + strings.Join(g.DependsOn, ",")
				}
				got = append(got, s)
			}
			equal(t, strings.Join(got, "; "), c.want)
			for _, test := range prob.Tests {
				known := slices.ContainsFunc(prob.Groups, func(g api.Group) bool { return g.Name == test.Group })
				if !known || !strings.HasPrefix(test.Name, test.Group+"/") {
					t.Errorf("test %s is in group %q", test.Name, test.Group)
				}
			}
		})
	}
}
