package trial

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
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
func (r *validator) resolve(solution api.Limits, runs *runner.Runner) *api.Error {
	most := runs.Limits.Max
	r.asked = r.source.Limits
	r.asked.CPU = cmp.Or(r.asked.CPU, min(max(api.Duration(10*time.Second), 2*solution.CPU), most.CPU))
	r.asked.Disk = cmp.Or(r.asked.Disk, min(max(256*api.MiB, 2*solution.Output), most.Disk))
	r.asked.Output = cmp.Or(r.asked.Output, min(64*api.MiB, most.Output))
	run, refusal := r.program.Run(r.asked, false, nil, nil)
	if refusal != nil {
		return refuse.Below("problem."+r.role, refusal)
	}
	r.limits = run.Limits
	return nil
}

// validatorRun is one run of a validator.
type validatorRun struct {
	*validator
	launch
	worth          float64
	stdout, stderr *clip.Buffer
	// feedback is what a Kattis validator left.
	feedback feedback
}

// newValidatorRun describes a validator's box, but for the solution's output.
func (a *attempt) newValidatorRun(r *validator) *validatorRun {
	var args []string
	switch r.kind {
	case api.CheckerKattis:
		args = []string{inBox(inputName), inBox(answerName), inBox(feedbackDir) + "/"}
	case api.CheckerTestlib:
		args = []string{inBox(inputName), inBox(outputName), inBox(answerName)}
	default:
		args = []string{inBox(inputName), inBox(answerName), inBox(outputName)}
	}
	v := &validatorRun{validator: r, launch: launch{runs: a.cfg.Runner}, worth: a.worth, stdout: newExcerpt(), stderr: newExcerpt()}
	var refusal *api.Error
	if v.run, refusal = r.program.Run(r.asked, false, slices.Concat(args, r.source.Args, a.test.CheckerArgs), []string{testDir}); refusal != nil {
		v.err = refusal
	}
	v.at = runner.Placement{CPUs: a.cpus, User: r.user, Stderr: v.stderr}
	v.addFile(inputName, a.input)
	v.addFile(answerName, data{source: a.test.Answer})
	if r.kind == api.CheckerKattis {
		v.at.Files = append(v.at.Files, feedbackFiles(a.feedback)...)
		v.at.Harvest = func(box *boxes.Box) error { return v.feedback.harvest(box, a.newSpool) }
	}
	return v
}

func (a *attempt) runChecker(ctx context.Context, output *spool) (decision, error) {
	v := a.newValidatorRun(a.checker)
	defer v.close()
	v.at.Stdout = v.stdout
	if v.kind == api.CheckerKattis {
		v.setStdin(data{spool: output})
	} else {
		v.addFile(outputName, data{spool: output})
	}
	outcome, err := v.execute(ctx)
	if err != nil {
		return decision{}, err
	}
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
	switch stderr := v.stderr.String(); {
	case !exited:
		err = fmt.Errorf("failed with %s (%s)", result.Status, result.Message)
	case v.kind == api.CheckerKattis:
		r, err = kattisDecision(result.ExitCode, &v.feedback, cmp.Or(v.source.FullScore, v.worth))
	case v.kind == api.CheckerTestlib:
		r, err = testlibDecision(result.ExitCode, stderr, v.source.FullScore)
	default:
		r, err = cmsDecision(result.ExitCode, v.stdout.String(), stderr, cmp.Or(v.source.FullScore, 1))
	}
	if err != nil {
		message := cleanMessage(v.feedback.message() + "\n" + v.stderr.String())
		return judgeError("%s", join(fmt.Sprintf("the %s %v", v.role, err), message))
	}
	if r.verdict == api.VerdictWrongAnswer && r.message == "" {
		r.message = "the " + v.role + " rejected the output"
	}
	return r
}

// scoreSlack allows for a full score that was rounded when it was printed.
const scoreSlack = 1e-6

// parseCredit turns a score into a share of full. Where there is nothing to earn,
// any score is full credit.
func parseCredit(text string, full float64) (float64, error) {
	text = strings.TrimSpace(text)
	score, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(score) || math.IsInf(score, 0):
		return 0, fmt.Errorf("gave the score %.40q, which is not a number", text)
	case score < 0:
		return 0, fmt.Errorf("gave the negative score %v", score)
	case full == 0 || math.Abs(score/full-1) <= scoreSlack:
		return 1, nil
	case score > full:
		return 0, fmt.Errorf("gave the score %v, but the full score is %v", score, full)
	}
	return math.Abs(score / full), nil // Abs drops the sign of -0.
}

// scored decides by score alone, for the conventions in which zero means wrong.
func scored(score string, full float64, message string) (decision, error) {
	credit, err := parseCredit(score, full)
	if credit == 0 {
		return rejected(message), err
	}
	return accepted(credit, message), nil
}
