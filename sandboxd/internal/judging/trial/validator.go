package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Where a validator finds the test, below /box.
const (
	testDir     = "_test"
	inputName   = testDir + "/input"
	answerName  = testDir + "/answer"
	outputName  = testDir + "/output"
	sourceName  = testDir + "/source"
	feedbackDir = testDir + "/feedback"
)

func inBox(name string) string { return rootfs.WorkDir + "/" + name }

// validator is a checker or an interactor that the problem brings as a program.
type validator struct {
	role    string
	kind    api.CheckerKind
	source  *api.Program
	program *build.Program
	user    *boxes.User
	// asked is the problem's limits over our defaults; limits adds the language's allowances.
	asked, limits api.Limits
}

// resolve fills in the limits. The defaults are generous, so that they only stop
// a validator that has gone wrong.
func (r *validator) resolve(solution, applied api.Limits, runs *runner.Runner) *api.Error {
	most := runs.Limits.Max
	r.asked = r.source.Limits
	r.asked.CPU = cmp.Or(r.asked.CPU, min(max(api.Duration(10*time.Second), 2*solution.CPU), most.CPU))
	r.asked.Disk = cmp.Or(r.asked.Disk, min(max(256*api.MiB, 2*solution.Output), most.Disk))
	r.asked.Output = cmp.Or(r.asked.Output, min(64*api.MiB, most.Output))
	run, refusal := r.program.Run(r.asked, false, nil, nil)
	if refusal != nil {
		return refuse.Below("problem."+r.role, refusal)
	}
	r.asked, _ = runs.Limits.Resolve(r.asked) // Run has checked them.
	r.limits = cmp.Or(applied, run.Limits)
	return nil
}

// LimitsOf returns the limits of the checker, the interactor or the scorer, without and with
// its language's allowances. They are zero if the problem has no such program.
func (t *Trial) LimitsOf(role string) (base, applied api.Limits) {
	for _, v := range []*validator{t.checker, t.interactor, t.scorer} {
		if v != nil && v.role == role {
			return v.asked, v.limits
		}
	}
	return base, applied
}

// validatorRun is one run of a validator.
type validatorRun struct {
	*validator
	launch
	convention convention
	worth      float64
	// worthless says that the test has a raw score and no points, so that a score of zero is no failure.
	worthless bool
	// full is the score of a perfect output, unbounded for a raw score, or zero for the kind's default.
	full           float64
	stdout, stderr *clip.Buffer
	// feedback is what a Kattis validator left.
	feedback feedback
}

// newValidatorRun describes a validator's box, but for the solution's output.
func (a *attempt) newValidatorRun(r *validator) *validatorRun {
	c, _ := conventionOf(r.kind)
	taken := []string{testDir, c.input, c.output, c.answer, c.source}
	v := a.startValidatorRun(r, c.arguments(r, a.worth), taken...)
	if c.ownFiles {
		v.addOwnFiles(taken)
	}
	v.addFile(c.input, a.input)
	v.addFile(c.answer, data{source: a.test.Answer})
	if c.source != "" {
		v.addFile(c.source, data{source: a.cfg.Source})
	}
	if c.feedback {
		v.at.Files = append(v.at.Files, feedbackFiles(a.feedback)...)
		v.at.Harvest = func(box *boxes.Box) error { return v.feedback.harvest(box, a.newSpool) }
	}
	return v
}

// startValidatorRun describes a validator's box with no files, and keeps the names in taken free.
func (a *attempt) startValidatorRun(r *validator, args []string, taken ...string) *validatorRun {
	v := &validatorRun{validator: r, launch: launch{runs: a.cfg.Runner}, worth: a.worth, stdout: newExcerpt(), stderr: newExcerpt()}
	v.convention, _ = conventionOf(r.kind)
	if v.full = r.source.FullScore; a.test.RawScore {
		v.full, v.worthless = unbounded, a.test.Points != nil && *a.test.Points == 0
	}
	var refusal *api.Error
	if v.run, refusal = r.program.Run(r.asked, false, slices.Concat(args, r.source.Args, a.test.CheckerArgs), taken); refusal != nil {
		v.err = refusal
	}
	v.run.Limits = r.limits
	v.at = runner.Placement{CPUs: a.cores.CPUs, User: r.user, Stderr: v.stderr}
	return v
}

func (a *attempt) runChecker(ctx context.Context, output *spool) (decision, error) {
	v := a.newValidatorRun(a.checker)
	defer v.close()
	v.at.Stdout = v.stdout
	if v.convention.outputOnStdin {
		v.setStdin(data{spool: output})
	} else {
		v.addFile(v.convention.output, data{spool: output})
	}
	outcome, err := v.execute(ctx)
	if err != nil {
		return decision{}, err
	}
	a.noteStarved(v.limits.Wall, outcome.Result)
	return v.decide(outcome.Result), nil
}

// decide reads the validator's decision from how its run ended.
func (v *validatorRun) decide(result api.Result) decision {
	if interrupted(result) {
		return failed(result)
	}
	exited := result.Status == api.StatusOK ||
		result.Status == api.StatusRuntimeError && result.Signal == 0 && !result.ExecFailed
	var r decision
	var err error
	if exited {
		r, err = v.convention.read(v, result.ExitCode)
	} else {
		err = fmt.Errorf("failed with %s (%s)", result.Status, result.Message)
	}
	if err != nil {
		message := cleanMessage(v.feedback.message() + "\n" + v.stderr.String())
		return judgeError("%s", join(fmt.Sprintf("the %s %v", v.role, err), message))
	}
	r.ofWorth = r.ofWorth || strings.Contains(strings.Join(v.source.ArgsFormat, " "), "{points}")
	if r.verdict == api.VerdictWrongAnswer && r.message == "" {
		r.message = "the " + v.role + " rejected the output"
	}
	return r
}
