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

// Where a referee finds the test, below /box.
const (
	testDir     = "_test"
	inputName   = testDir + "/input"
	answerName  = testDir + "/answer"
	outputName  = testDir + "/output"
	feedbackDir = testDir + "/feedback"
)

func inBox(name string) string { return rootfs.WorkDir + "/" + name }

// referee is a checker or an interactor that is a program.
type referee struct {
	role    string
	kind    api.CheckerKind
	source  *api.Program
	program *build.Program
	user    *boxes.User
	// asked is the problem's limits over our defaults; limits adds the language's allowances.
	asked, limits api.Limits
}

// resolve fills in the limits. The defaults are generous, so that they only stop
// a referee that has gone wrong.
func (r *referee) resolve(solution api.Limits, runs *runner.Runner) *api.Error {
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

// hearing is one run of a referee.
type hearing struct {
	*referee
	launch
	worth          float64
	stdout, stderr *clip.Buffer
	// feedback is what a Kattis referee left.
	feedback feedback
}

// hear describes a referee's box, but for the solution's output.
func (a *attempt) hear(r *referee) *hearing {
	var args []string
	switch r.kind {
	case api.CheckerKattis:
		args = []string{inBox(inputName), inBox(answerName), inBox(feedbackDir) + "/"}
	case api.CheckerTestlib:
		args = []string{inBox(inputName), inBox(outputName), inBox(answerName)}
	default:
		args = []string{inBox(inputName), inBox(answerName), inBox(outputName)}
	}
	h := &hearing{referee: r, launch: launch{runs: a.cfg.Runner}, worth: a.worth, stdout: newExcerpt(), stderr: newExcerpt()}
	var refusal *api.Error
	if h.run, refusal = r.program.Run(r.asked, false, slices.Concat(args, r.source.Args, a.test.CheckerArgs), []string{testDir}); refusal != nil {
		h.err = refusal
	}
	h.at = runner.Placement{CPUs: a.cpus, User: r.user, Stderr: h.stderr}
	h.addFile(inputName, a.input)
	h.addFile(answerName, data{source: a.test.Answer})
	if r.kind == api.CheckerKattis {
		h.at.Files = append(h.at.Files, feedbackFiles(a.feedback)...)
		h.at.Harvest = func(box *boxes.Box) error { return h.feedback.harvest(box, a.newSpool) }
	}
	return h
}

func (a *attempt) runChecker(ctx context.Context, output *spool) (ruling, error) {
	h := a.hear(a.checker)
	defer h.close()
	h.at.Stdout = h.stdout
	if h.kind == api.CheckerKattis {
		h.setStdin(data{spool: output})
	} else {
		h.addFile(outputName, data{spool: output})
	}
	outcome, err := h.execute(ctx)
	if err != nil {
		return ruling{}, err
	}
	return h.rule(outcome.Result), nil
}

// rule reads the referee's decision from how its run ended.
func (h *hearing) rule(result api.Result) ruling {
	if interrupted(result) {
		return failed(result)
	}
	exited := result.Status == api.StatusOK ||
		result.Status == api.StatusRuntimeError && result.Signal == 0 && !result.ExecFailed
	var r ruling
	var err error
	switch stderr := h.stderr.String(); {
	case !exited:
		err = fmt.Errorf("failed with %s (%s)", result.Status, result.Message)
	case h.kind == api.CheckerKattis:
		r, err = kattisRuling(result.ExitCode, &h.feedback, cmp.Or(h.source.FullScore, h.worth))
	case h.kind == api.CheckerTestlib:
		r, err = testlibRuling(result.ExitCode, stderr, h.source.FullScore)
	default:
		r, err = cmsRuling(result.ExitCode, h.stdout.String(), stderr, cmp.Or(h.source.FullScore, 1))
	}
	if err != nil {
		said := tidy(h.feedback.message() + "\n" + h.stderr.String())
		return judgeError("%s", join(fmt.Sprintf("the %s %v", h.role, err), said))
	}
	if r.verdict == api.VerdictWrongAnswer && r.message == "" {
		r.message = "the " + h.role + " rejected the output"
	}
	return r
}

// scoreSlack forgives a full score that was rounded when it was printed.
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

// scored rules by score alone, for the conventions in which zero means wrong.
func scored(score string, full float64, message string) (ruling, error) {
	credit, err := parseCredit(score, full)
	if credit == 0 {
		return rejected(message), err
	}
	return accepted(credit, message), nil
}
