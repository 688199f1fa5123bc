package trial

import (
	"context"
	"errors"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
)

// attempt is the state of one run of a test, over all its passes.
type attempt struct {
	*Trial
	test  *api.Test
	worth float64
	cores Cores

	// input and feedback are all that one pass hands to the next.
	input    data
	feedback []keptFile
	// spools lists what the current pass has made or was handed.
	spools []*spool

	// last is the solution's run in the latest pass, and usage the most of any.
	last           api.Result
	stdout, stderr *clip.Buffer
	usage          api.Usage
	transcript     *transcript
	// nearMiss says that the solution ended by itself, within the margin over its CPU limit.
	nearMiss bool
	// starved says that the last boxes met a wall limit because the host was busy.
	starved bool
}

// decision is the verdict on one pass, with what explains it.
type decision struct {
	verdict api.Verdict
	credit  float64
	// score is the number that a validator gave, if any, and ofWorth says that credit is
	// its share of the test's worth. A rejection may have a score and credit too.
	score      *float64
	ofWorth    bool
	message    string
	difference *api.Difference
	// next is set when the validator asks for another pass.
	next *nextPass
}

func accepted(credit float64, message string) decision {
	return decision{verdict: api.VerdictAccepted, credit: credit, message: message}
}

func rejected(message string) decision {
	return decision{verdict: api.VerdictWrongAnswer, message: message}
}

func judgeError(format string, args ...any) decision {
	return decision{verdict: api.VerdictJudgeError, message: fmt.Sprintf(format, args...)}
}

// failed turns the status of a run that was not ok into the verdict.
func failed(result api.Result) decision {
	return decision{verdict: api.Verdict(result.Status), message: result.Message}
}

// interrupted reports whether a run's status says nothing about its program.
func interrupted(result api.Result) bool {
	return result.Status == api.StatusInternalError || result.Status == api.StatusCancelled
}

// passes runs the solution as often as the validator asks.
func (a *attempt) passes(ctx context.Context) decision {
	pass, most := a.batch, max(a.cfg.Problem.MaxPasses, 1)
	switch {
	case a.cfg.Suite != nil:
		pass = a.unitCase
	case !a.runsSolution(a.test):
		pass = a.checkSubmitted
	case managed(a.cfg.Problem):
		pass = a.communicate
	case a.interactor != nil:
		pass = a.interact
	case a.cfg.Problem.TwoSteps:
		pass = a.twoSteps
	}
	for n := 1; ; n++ {
		r, err := pass(ctx)
		switch {
		case err != nil:
			return a.fault(ctx, err)
		case r.next == nil && n > 1 && r.verdict != api.VerdictAccepted:
			r.message = join(fmt.Sprintf("pass %d", n), r.message)
			return r
		case r.next == nil:
			return r
		case n == most:
			return judgeError("%s asks for pass %d, but max_passes is %d", nextPassFile, n+1, most)
		}
		a.advance(r.next)
	}
}

// fault decides a pass that could not be carried out.
func (a *attempt) fault(ctx context.Context, err error) decision {
	if ctx.Err() != nil {
		return decision{verdict: api.VerdictCancelled, message: "the test was cancelled"}
	}
	// A missing file is our fault, since it was there when the submission was accepted.
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code != api.CodeNotFound && refusal.Code != api.CodeInternal {
		return judgeError("the test cannot be run: %s", refusal.Message)
	}
	a.cfg.Runner.Log.Error("test failed", "test", a.test.Name, "error", err)
	return decision{verdict: api.VerdictInternalError, message: err.Error()}
}

// advance drops all that the next pass does not need.
func (a *attempt) advance(next *nextPass) {
	needed := map[*spool]bool{next.input: true}
	for _, file := range next.feedback {
		needed[file.content] = true
	}
	var kept []*spool
	for _, s := range a.spools {
		if needed[s] {
			kept = append(kept, s)
		} else {
			s.close()
		}
	}
	a.spools, a.input, a.feedback = kept, data{spool: next.input}, next.feedback
}

// newSpool returns a spool that lives until the end of the pass.
func (a *attempt) newSpool() *spool {
	s := &spool{dir: a.cfg.Scratch, guard: a.cfg.Runner.Store.Guard}
	a.spools = append(a.spools, s)
	return s
}

func (a *attempt) close() {
	for _, s := range a.spools {
		s.close()
	}
}

func (a *attempt) result(r decision) api.TestResult {
	result := api.TestResult{
		Name: a.test.Name, Group: a.test.Group,
		Verdict: r.verdict, Credit: r.credit, Message: r.message, Difference: r.difference,
		Usage: a.usage,
	}
	if a.test.RawScore {
		result.Score = r.score
	}
	// The exit code is shown only if it explains the verdict: not if the solution
	// was stopped, or crashed after the interactor had rejected it.
	if r.verdict == api.Verdict(a.last.Status) && !interrupted(a.last) {
		result.ExitCode, result.Signal = a.last.ExitCode, a.last.Signal
	}
	if r.verdict != api.VerdictAccepted {
		result.Stdout, result.Stderr = shown(a.stdout), shown(a.stderr)
	}
	if a.transcript != nil {
		result.Transcript = a.transcript.result()
	}
	return result
}
