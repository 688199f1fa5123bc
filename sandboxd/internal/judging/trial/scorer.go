package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Grade is what a scorer reads for each part of a group, and prints for the group.
type Grade struct {
	Verdict api.Verdict
	Score   float64
	// Message explains a fault.
	Message string
}

// ScorerDemand is Demand for one call of Score.
func (t *Trial) ScorerDemand() queue.Demand {
	return queue.Demand{Cores: 1, Memory: t.scorer.limits.Memory, Output: t.scorer.limits.Output}
}

// Score has the problem's scorer grade a group, on a core that the caller has leased. An error is ours.
func (t *Trial) Score(ctx context.Context, args []string, parts []Grade, cpus []int) (Grade, error) {
	var input strings.Builder
	for _, part := range parts {
		input.WriteString(verdictCode(part.Verdict) + " " + formatScore(part.Score) + "\n")
	}
	run, refusal := t.scorer.program.Run(t.scorer.asked, false, slices.Concat(t.scorer.source.Args, args), nil)
	if refusal != nil {
		return Grade{}, refusal
	}
	run.Limits = t.scorer.limits
	stdout, stderr := newExcerpt(), newExcerpt()
	l := &launch{runs: t.cfg.Runner, run: run, at: runner.Placement{CPUs: cpus, User: t.scorer.user, Stdout: stdout, Stderr: stderr}}
	defer l.close()
	l.setStdin(data{source: api.Text(input.String())})
	outcome, err := l.execute(ctx)
	switch {
	case err != nil:
		return Grade{}, err
	case interrupted(outcome.Result):
		return Grade{}, errors.New(outcome.Message)
	}
	grade, err := parseGrade(stdout.String(), parts)
	if outcome.Status != api.StatusOK {
		err = fmt.Errorf("failed with %s (%s)", outcome.Status, outcome.Message)
	}
	if err != nil {
		return Grade{Verdict: api.VerdictJudgeError, Message: join("the scorer "+err.Error(), cleanMessage(stderr.String()))}, nil
	}
	return grade, nil
}

// verdictCode is a verdict's name in the Kattis format.
func verdictCode(verdict api.Verdict) string {
	switch verdict {
	case api.VerdictAccepted:
		return "AC"
	case api.VerdictWrongAnswer:
		return "WA"
	case api.VerdictTimeLimit, api.VerdictWallLimit:
		return "TLE"
	}
	return "RTE"
}

// parseGrade reads a scorer's output. An error is the scorer's fault.
func parseGrade(output string, parts []Grade) (Grade, error) {
	words := strings.Fields(output)
	if len(words) != 2 {
		return Grade{}, fmt.Errorf("printed %.80q, not a verdict and a score", output)
	}
	var r decision
	if err := r.setScore(words[1], unbounded); err != nil {
		return Grade{}, err
	}
	// A part's own verdict says more than its code does.
	if i := slices.IndexFunc(parts, func(part Grade) bool { return verdictCode(part.Verdict) == words[0] }); i >= 0 {
		return Grade{Verdict: parts[i].Verdict, Score: *r.score}, nil
	}
	verdict, known := map[string]api.Verdict{
		"AC": api.VerdictAccepted, "WA": api.VerdictWrongAnswer, "TLE": api.VerdictTimeLimit,
		"RTE": api.VerdictRuntimeError, "MLE": api.VerdictMemoryLimit, "OLE": api.VerdictOutputLimit,
	}[words[0]]
	if !known {
		return Grade{}, fmt.Errorf("gave the verdict %.40q", words[0])
	}
	return Grade{Verdict: verdict, Score: *r.score}, nil
}
