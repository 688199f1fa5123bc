package trial

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	yes   = api.VerdictAccepted
	no    = api.VerdictWrongAnswer
	fault = api.VerdictJudgeError
)

func wantDecision(t *testing.T, what string, r decision, err error, verdict api.Verdict, credit float64) {
	t.Helper()
	if err != nil {
		r = judgeError("%v", err)
	}
	if r.verdict != verdict || r.credit != credit {
		t.Errorf("%q: got %s with %v (%s), want %s with %v", what, r.verdict, r.credit, r.message, verdict, credit)
	}
}

func TestTestlibExitCodesAndMessages(t *testing.T) {
	for _, c := range []struct {
		code    int
		stderr  string
		full    float64
		verdict api.Verdict
		credit  float64
	}{
		{0, "ok 1 number", 0, yes, 1},
		{1, "wrong answer", 0, no, 0},
		{2, "wrong output format", 0, no, 0},
		{3, "FAIL", 0, fault, 0},
		{4, "dirt", 0, no, 0},
		{5, "unused", 0, fault, 0},
		{8, "unexpected eof", 0, no, 0},
		{7, "debug\npoints 5 fine", 20, yes, 0.25},
		{7, "points 0", 0, no, 0},
		{7, "points 1.5", 0, fault, 0},
		{7, "points -1", 0, fault, 0},
		{7, "points nan", 0, fault, 0},
		{7, "nothing", 0, fault, 0},
		{0, "partially correct (0) none", 0, no, 0},
		{3, "partially correct (3) some", 0, yes, 0.03},
		{75, "partially correct (25) some", 50, yes, 0.5},
		{101, "partially correct (101)", 0, fault, 0},
		{1, "wrong answer found\npartially correct (1)", 0, no, 0},
		{1, "Traceback (most recent call last):\nValueError", 0, fault, 0},
		{1, "wrong answer found\npanic: quoted", 0, no, 0},
	} {
		r, err := testlibDecision(c.code, c.stderr, c.full)
		wantDecision(t, c.stderr, r, err, c.verdict, c.credit)
	}
}

func TestCMSScoresLieBetweenZeroAndOne(t *testing.T) {
	for stdout, want := range map[string]decision{
		"1\n": accepted(1, ""), " 0.25 \r\nmore": accepted(0.25, ""), "1.0000001": accepted(1, ""),
		"0.0": rejected(""), "-0": rejected(""),
		"1.01": {verdict: fault}, "-0.1": {verdict: fault}, "inf": {verdict: fault}, "1e999": {verdict: fault}, "": {verdict: fault},
	} {
		r, err := cmsDecision(0, stdout, "", 1)
		wantDecision(t, stdout, r, err, want.verdict, want.credit)
	}
	r, err := cmsDecision(1, "1", "", 1)
	wantDecision(t, "exit 1", r, err, fault, 0)
}

func TestKattisScoreOfATestWorthNothingIsFullCredit(t *testing.T) {
	r, err := kattisDecision(kattisAccept, &feedback{text: map[string]string{scoreFile: "7\n"}}, 0)
	wantDecision(t, "7 of 0", r, err, yes, 1)
}
