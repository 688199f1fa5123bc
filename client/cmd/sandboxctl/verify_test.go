package main

import (
	"encoding/json"
	"testing"
)

func TestTheExampleProblemsVerify(t *testing.T) {
	for name, count := range map[string]string{"lighthouses": "8", "balance": "9", "leak": "8"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, stderr := expect(t, exitOK, ctl(t, examples, "verify", name))
			contains(t, text, "\nverified: "+count+" as expected, 0 not, 0 skipped")
			if stderr != "" {
				t.Errorf("got warnings: %s", stderr)
			}
		})
	}
}

func TestVerifySaysWhyASubmissionIsNotAsExpected(t *testing.T) {
	dir := echoProblem(t, "submissions/accepted/echo.py", echoProgram, "submissions/accepted/fixed.py", "print('open')\n")
	text, _ := expect(t, exitNotOK, ctl(t, dir, "verify", "--cpu", "5s", "."))
	contains(t, text, ".W", "FAILED accepted/fixed.py", `expected  "sesame"`, "not verified: 1 as expected, 1 not")
}

func TestVerifyDerivesAMissingTimeLimitAndSaysSo(t *testing.T) {
	data, stderr := expect(t, exitOK, ctl(t, echoProblem(t, "submissions/accepted/echo.py", echoProgram), "verify", "--json", "."))
	var result verification
	check(t, json.Unmarshal([]byte(data), &result))
	if !result.Verified || !result.Derived || result.TimeLimit <= 0 || result.Submissions[0].Report.Passed != 2 {
		t.Errorf("got %s", data)
	}
	contains(t, stderr, "derived "+result.TimeLimit.String())
}

func TestNothingVerifiedIsNoSuccess(t *testing.T) {
	// No language has this extension, whatever the host has installed.
	dir := echoProblem(t, "submissions/accepted/echo.apl", "⎕←⍞\n")
	text, _ := expect(t, exitNotOK, ctl(t, dir, "verify", "--cpu", "1s", "."))
	contains(t, text, "skipped accepted/echo.apl", "not verified: 0 as expected, 0 not, 1 skipped")

	_, stderr := expect(t, exitUsage, ctl(t, echoProblem(t), "verify", "."))
	contains(t, stderr, "no submissions")
}
