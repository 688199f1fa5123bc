package checkers_test

import (
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestEitherSideMayEndFirst(t *testing.T) {
	problem := api.Problem{Interactor: interactor(api.CheckerKattis), Limits: api.Limits{CPU: ms(300), Wall: ms(60000)}}
	play(t, problem, onHost([]scene{
		{"a dialogue", "hear:ping ?say:pong", "say:ping hear:pong ?exit:42", accepted, 1, ""},
		{"rejected, then hangs", "say:bad hang", "hear:good exit:43", wrongAnswer, 0, ""},
		{"crashes, then a complaint", "crash", "eof exit:43", runtimeError, 0, "SIGABRT"},
		{"deadlock", "hear:ping", "hear:pong", api.VerdictWallLimit, 0, "flush"},
	},
		scene{"rejected, then spins", "say:bad spin", "hear:good exit:43", wrongAnswer, 0, ""},
		scene{"crashes, then a crash", "crash", "eof crash", runtimeError, 0, "SIGABRT"},
		scene{"crashes under a flood", "crash", "fill:-:1000000 eof exit:43", runtimeError, 0, "SIGABRT"},
		scene{"spins, then a complaint", "spin", "eof exit:43", api.VerdictTimeLimit, 0, ""},
		scene{"exits early, rejected", "exit:0", "eof exit:43", wrongAnswer, 0, ""},
		scene{"exits early, accepted", "say:good", "hear:good fill:-:1000000 eof exit:42", accepted, 1, ""},
		scene{"accepted, then crashes", "eof crash", "exit:42", runtimeError, 0, "SIGABRT"},
		scene{"accepted, then spins", "eof spin", "exit:42", api.VerdictTimeLimit, 0, ""},
		scene{"the interactor crashes", "eof crash", "crash", judgeError, 0, "interactor"},
		scene{"garbage, read late", "say:bad crash", "sleep:100 hear:good exit:43", wrongAnswer, 0, ""},
	)...)
}

func TestRacesHaveOneOutcome(t *testing.T) {
	times := func(n int, s scene) []scene {
		if harness.Guest() {
			n = 2
		}
		return slices.Repeat([]scene{s}, n)
	}
	garbage := scene{"garbage and a crash", "say:bad crash", "hear:good exit:43", wrongAnswer, 0, ""}
	sense := scene{"sense and a crash", "say:good crash", "hear:good hear:more exit:43", runtimeError, 0, ""}
	problem := api.Problem{Interactor: interactor(api.CheckerKattis)}
	play(t, problem, slices.Concat(
		times(1000, scene{"rejected, then crashes on EOF", "say:bad eof crash", "hear:good exit:43", wrongAnswer, 0, ""}),
		times(100, garbage), times(100, sense))...)
	problem.Interactor.Transcript = api.KiB
	play(t, problem, slices.Concat(times(20, garbage), times(4, sense))...)
}

func TestEachSideHasItsOwnWallClock(t *testing.T) {
	problem := api.Problem{Interactor: interactor(api.CheckerKattis), Limits: api.Limits{CPU: ms(300), Wall: ms(600)}}
	play(t, problem, onHost([]scene{
		{"the interactor sleeps", "hear:ping say:pong", "sleep:900 say:ping hear:pong exit:42", accepted, 1, ""},
		{"the solution sleeps", "hang", "eof exit:43", api.VerdictWallLimit, 0, "own time"},
	},
		scene{"the interactor computes", "hear:ping say:pong", "burn:700 say:ping hear:pong exit:42", accepted, 1, ""},
		scene{"the solution sleeps once accepted", "hang", "exit:42", api.VerdictWallLimit, 0, "own time"},
	)...)

	problem.Limits.Wall, problem.Interactor.Limits = ms(60000), api.Limits{Wall: ms(500)}
	play(t, problem, onHost([]scene{{"the interactor hangs", "eof", "idle:-1", judgeError, 0, "wall_limit"}},
		scene{"the solution is slow", "sleep:800 say:pong", "hear:pong exit:42", accepted, 1, ""})...)
}

func TestTwoSidesThatOnlyWriteAreToldSo(t *testing.T) {
	problem := api.Problem{Interactor: interactor(api.CheckerKattis), Limits: api.Limits{Wall: ms(500)}}
	play(t, problem, scene{"both write", "fill:-:1000000", "fill:-:1000000", api.VerdictWallLimit, 0, "to read what it had written"})
}

func TestATestlibInteractorFeedsTheChecker(t *testing.T) {
	problem := api.Problem{Interactor: interactor(api.CheckerTestlib)}
	play(t, problem, scene{"alone", "say:x", "hear:x ?err:points~0.5 ?exit:7", accepted, 0.5, ""})

	problem.Interactor.Args = []string{"copy:-:@1"}
	problem.Checker.Kind = api.CheckerTokens
	play(t, problem, onHost([]scene{{"tokens", "say:answer", "", accepted, 1, ""}},
		scene{"other tokens", "say:other", "", wrongAnswer, 0, "other"})...)

	problem.Checker = checker(api.CheckerTestlib)
	problem.Checker.Args = []string{"has:@1:good", "!exit:1"}
	play(t, problem, onHost([]scene{{"a program", "say:good", "", accepted, 1, ""}},
		scene{"a program rejects", "say:bad", "", wrongAnswer, 0, ""})...)
}

func TestTheTranscriptIsInOrderAndCapped(t *testing.T) {
	problem := api.Problem{Interactor: interactor(api.CheckerKattis)}
	problem.Interactor.Transcript = 12
	got := play(t, problem, scene{"talk", "hear:ping say:pong hear:done", "say:ping hear:pong say:done exit:42", accepted, 1, ""})[0].Transcript
	want := []api.TranscriptEntry{
		{From: api.SpeakerInteractor, Text: "ping\n"}, {From: api.SpeakerSolution, Text: "pong\n"}, {From: api.SpeakerInteractor, Text: "do"},
	}
	if got == nil || !got.Truncated || !slices.Equal(got.Entries, want) {
		t.Errorf("got %+v, want %+v, truncated", got, want)
	}
}
