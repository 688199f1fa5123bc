package judge

import (
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestTheComplexityNoteGivesNoSizeOfAHiddenTest(t *testing.T) {
	for _, hidden := range []bool{false, true} {
		submission := &api.Submission{Problem: api.Problem{ReferenceComplexity: "O(n)"}}
		var report api.Report
		for n := int64(1000); n <= 64000; n *= 2 {
			quadratic := api.Duration(time.Millisecond + time.Duration(n*n))
			submission.Problem.Tests = append(submission.Problem.Tests, api.Test{InputSize: n, Hidden: hidden})
			report.Tests = append(report.Tests, api.TestResult{Verdict: api.VerdictAccepted, Usage: api.Usage{CPU: quadratic}})
		}
		c := &Case{submission: submission, plan: mustPlan(t, &submission.Problem)}
		note, err := c.complexity(&report)
		if err != nil || note == nil || strings.ContainsAny(note.Message, "0123456789") == hidden {
			t.Errorf("hidden: %v; got %+v, %v", hidden, note, err)
		}
	}
}
