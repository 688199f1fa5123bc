package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/keylock"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/unit"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// suite is one suite of a problem's unit tests. Each is built with the student's files into
// a program of its own, so that no box has the files of both a hidden and a visible one.
type suite struct {
	trial.Suite
	name    string
	hidden  bool
	request build.Request
	built   programs
	// tests is nil if it did not compile.
	tests *trial.Trial
}

func (c *Case) suites() (all []*suite) {
	problem := &c.submission.Problem
	u, base := problem.UnitTests, c.parts()[solution].request
	for i := range u.Suites {
		own := &u.Suites[i]
		s := &suite{name: own.Name, hidden: problem.HidesSuite(own.Name), request: base}
		s.Framework = unit.FrameworkOf(u)
		s.Files = s.Framework.TestFiles(own)
		for _, test := range problem.Tests {
			if test.Suite == own.Name {
				s.Names = append(s.Names, test.Name)
			}
		}
		s.request.Harness, s.request.Files, s.request.Main = &s.Framework.Harness, maps.Clone(base.Files), ""
		maps.Copy(s.request.Files, u.Files)
		maps.Copy(s.request.Files, own.Files)
		if len(s.Files) > 0 {
			s.request.Main = s.Files[0]
		}
		all = append(all, s)
	}
	return all
}

// checkSuites is checkPrograms for unit tests.
func (c *Case) checkSuites() (refusal *api.Error) {
	for _, s := range c.suites() {
		if c.language, refusal = c.judge.Builder.Check("", s.request); refusal != nil {
			return refusal
		}
	}
	return nil
}

// buildAndTestUnits is buildAndTest for unit tests.
func (r *caseRun) buildAndTestUnits(ctx context.Context) error {
	all := r.suites()
	for _, s := range all {
		defer s.built.close()
	}
	if err := r.buildSuites(ctx, all); err != nil {
		return err
	}
	problem, applied := r.effectiveProblem()
	byName := map[string]*suite{}
	for _, s := range all {
		own := s.built[solution]
		if byName[s.name] = s; !own.program.OK {
			continue
		}
		var refusal *api.Error
		s.tests, refusal = trial.New(trial.Config{
			Runner: r.judge.Runner, Scratch: r.judge.Scratch, Problem: problem, Applied: applied,
			Solution: own.program, SolutionUser: own.user, Suite: &s.Suite,
		})
		if refusal != nil {
			return &earlyVerdict{api.VerdictJudgeError, refusal.Message}
		}
		r.report.Limits = s.tests.Limits()
		r.recordPolicy(problem, own.program)
	}
	queue.Expect(ctx, len(all))
	var firstRuns keylock.Locks[*suite]
	judge := func(ctx context.Context, i int, ran func()) api.TestResult {
		outcome, err := r.testCase(ctx, byName[r.plan.tests[i].Suite], &firstRuns, i, ran)
		if err != nil {
			return api.TestResult{Verdict: api.VerdictInternalError, Message: err.Error()}
		}
		return r.plan.mark(i, outcome.TestResult)
	}
	err := r.runPlan(ctx, r.judge.Runner.Queue.Stats().Total, judge)
	r.noteUnnamed(all)
	return err
}

// buildSuites fails with an *earlyVerdict if none compiles. Otherwise only the tests of those that do not are lost.
func (r *caseRun) buildSuites(ctx context.Context, all []*suite) (err error) {
	compiled, message := false, "the submission does not compile with the hidden tests"
	for i, s := range all {
		s.request.Started = r.start
		own := &s.built[solution]
		if own.user, own.program, err = r.retryBuild(ctx, s.request); err != nil {
			return fmt.Errorf("build suite %.80q: %w", s.name, err)
		}
		if i == 0 {
			r.provenance.addPrograms(&s.built)
		} else {
			r.provenance.Builds = append(r.provenance.Builds, own.program.Key)
		}
		if own.program.LacksFramework() {
			return &earlyVerdict{api.VerdictJudgeError, strings.TrimSpace(own.program.Compile.Stderr.String())}
		}
		// A compiler quotes the source that it refuses.
		if !s.hidden && r.report.Compile == nil {
			r.report.Compile, r.report.CompileCached = own.program.Compile, own.program.Cached
			if !own.program.OK {
				message = own.program.Failure()
			}
		}
		compiled = compiled || own.program.OK
	}
	if !compiled {
		return &earlyVerdict{api.VerdictCompileError, message}
	}
	return nil
}

func (r *caseRun) testCase(ctx context.Context, s *suite, firstRuns *keylock.Locks[*suite], i int, ran func()) (trial.Outcome, error) {
	if s.tests == nil {
		return trial.Outcome{TestResult: api.TestResult{Verdict: api.VerdictCompileError, Message: diagnostics(s.built[solution].program.Compile)}}, nil
	}
	// The other tests wait for the run of all cases without a core.
	unlock, err := firstRuns.Lock(ctx, s)
	if err != nil {
		return trial.Outcome{}, err
	}
	if !s.HasRun() {
		defer unlock()
		return r.retryTest(ctx, s.tests, &s.built, i, ran)
	}
	unlock()
	if outcome, ok := s.tests.Decided(&r.plan.tests[i]); ok {
		return outcome, nil
	}
	return r.retryTest(ctx, s.tests, &s.built, i, ran)
}

// noteUnnamed tells the jury of the cases that earn no points, since they may have been forgotten.
func (r *caseRun) noteUnnamed(all []*suite) {
	var ids []string
	for _, s := range all {
		if r.submission.Jury && !s.hidden {
			ids = append(ids, s.Unnamed()...)
		}
	}
	if slices.Sort(ids); len(ids) > 0 {
		r.report.Notes = append(r.report.Notes, api.Note{
			Kind: api.NoteUnnamedCases, Message: strings.ToValidUTF8(fmt.Sprintf("no test stands for %.2000s", strings.Join(slices.Compact(ids), ", ")), "?"),
		})
	}
}
