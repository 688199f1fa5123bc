package checkers_test

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestKattisCheckerConvention(t *testing.T) {
	scenes := onHost([]scene{
		{"arguments", "say:output", "has:@0:question ?has:@1:answer ?hear:output ?exit:42", accepted, 1, ""},
		{"messages", "", "put:@2judgemessage.txt:one put:@2teammessage.txt:two exit:43", wrongAnswer, 0, "one\ntwo"},
		{"crash", "", "err:why crash", judgeError, 0, "why"},
	},
		scene{"exit 0", "", "exit:0", judgeError, 0, "code 0"},
		scene{"score", "", "put:@2score.txt:2 exit:42", accepted, 0.25, ""},
		scene{"zero", "", "put:@2score.txt:0 exit:42", accepted, 0, ""},
		scene{"multiplier", "", "put:@2score_multiplier.txt:0.5 exit:42", accepted, 0.5, ""},
		scene{"both", "", "put:@2score.txt:1 put:@2score_multiplier.txt:1 exit:42", judgeError, 0, "both"},
		scene{"too much", "", "put:@2score.txt:9 exit:42", judgeError, 0, "full score is 8"},
		scene{"no number", "", "put:@2score.txt:nan exit:42", judgeError, 0, "not a number"},
		scene{"another pass", "", "put:@2nextpass.in:x exit:42", judgeError, 0, "max_passes"},
	)
	play(t, api.Problem{
		Checker: checker(api.CheckerKattis),
		Groups:  []api.Group{{Name: "all", Points: float64(8 * len(scenes)), Rule: api.RuleSum}},
	}, scenes...)
}

func TestTestlibCheckerConvention(t *testing.T) {
	play(t, api.Problem{Checker: checker(api.CheckerTestlib)}, onHost([]scene{
		{"arguments", "say:output", "has:@0:question ?has:@1:output ?has:@2:answer !exit:1 err:ok~fine", accepted, 1, "ok fine"},
	},
		scene{"wrong", "", "err:wrong~answer~no exit:1", wrongAnswer, 0, "wrong answer no"},
		scene{"fail", "", "err:FAIL~jury exit:3", judgeError, 0, "FAIL jury"},
		scene{"points", "", "err:points~0.75~good exit:7", accepted, 0.75, "good"},
		scene{"partial", "", "err:partially~correct~(40) exit:40", accepted, 0.4, ""},
	)...)
}

func TestCMSCheckerConvention(t *testing.T) {
	play(t, api.Problem{Checker: checker(api.CheckerCMS)}, onHost([]scene{
		{"arguments", "say:output", "has:@0:question ?has:@1:answer ?has:@2:output ?say:1.0 err:translate:success", accepted, 1, "is correct"},
	},
		scene{"partial", "", "say:0.5 err:half", accepted, 0.5, "half"},
		scene{"zero", "", "say:0 err:translate:wrong", wrongAnswer, 0, "not correct"},
		scene{"silent", "", "", judgeError, 0, "not a number"},
	)...)
}

func TestACheckerThatOverrunsIsAJudgeError(t *testing.T) {
	c := checker(api.CheckerKattis)
	c.Limits = api.Limits{CPU: ms(300), Wall: ms(60000), Memory: 8 * api.MiB}
	play(t, api.Problem{Checker: c}, onHost([]scene{{"time", "", "spin", judgeError, 0, "time_limit"}},
		scene{"memory", "", "touch:64 exit:42", judgeError, 0, "memory_limit"})...)
}

func TestPassesShareOnlyTheFeedbackDirectory(t *testing.T) {
	const (
		solution = "exists:mark ?crash exists:/tmp/mark ?crash put:mark:x put:/tmp/mark:x hear:question ?touch:20 ?say:first !say:second"
		twice    = "exists:own ?crash put:own:x exists:@2nextpass.in ?crash " +
			"hear:first ?put:@2state:kept ?put:@2judgemessage.txt:one ?put:@2nextpass.in:again ?exit:42 " +
			"put:@2judgemessage.txt:two has:@2state:kept ?has:@0:again ?exit:42 exit:43"
	)
	scenes := onHost([]scene{{"two passes", solution, twice, accepted, 1, "one\ntwo"}},
		scene{"endless", solution, "put:@2nextpass.in:again exit:42", judgeError, 0, "max_passes is 2"},
		scene{"rejects and goes on", solution, "put:@2nextpass.in:again exit:43", judgeError, 0, "nextpass.in"},
	)
	results := play(t, api.Problem{Checker: checker(api.CheckerKattis), MaxPasses: 2}, scenes...)
	if peak := results[0].Usage.Memory; peak < 20*api.MiB {
		t.Errorf("the peak is %v, not that of the first pass", peak)
	}
	for i := range scenes {
		scenes[i].referee = "copy:@0:- " + scenes[i].referee
	}
	play(t, api.Problem{Interactor: interactor(api.CheckerKattis), MaxPasses: 2}, scenes...)
}
