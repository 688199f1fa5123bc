// Package execution builds a program and runs it once: at once and with no record, or as a
// submission that has a single run in place of a problem.
//
//	result, err := execution.Service{Runner: runs, Builder: builder}.Execute(ctx, &request)
package execution

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Service is safe for concurrent use. A build waits however full the queue is,
// so the caller bounds the executions under way.
type Service struct {
	Runner  *runner.Runner
	Builder *build.Builder
}

// built is a program that is ready to run, unless its build failed.
type built struct {
	*build.Program
	run api.Run
}

// Execute refuses a request with an *api.Error. Any other error is ours.
func (s Service) Execute(ctx context.Context, e *api.Execution) (api.ExecutionResult, error) {
	if e.Peer != nil {
		return s.executePair(ctx, e)
	}
	var held store.Pins
	defer held.Release()
	program, err := s.checkAndBuild(ctx, e, &held)
	if err != nil {
		return api.ExecutionResult{}, err
	}
	if !program.OK {
		return api.ExecutionResult{Compile: program.Compile}, nil
	}
	program.run.Tenant, program.run.Priority = e.Tenant, e.Priority
	result, err := s.Runner.Run(ctx, &program.run)
	if err != nil {
		return api.ExecutionResult{}, err
	}
	return program.explain(result), nil
}

// plan is a valid execution.
type plan struct {
	*api.Execution
	request build.Request
	// files are those of the build and of the run.
	files map[string]api.Source
}

// check refuses a bad request before anything is compiled. It leaves its files and its image in held.
func (s Service) check(e *api.Execution, held *store.Pins) (plan, error) {
	return s.checkIn(cmp.Or(e.Image, s.Builder.DefaultImage(e.Language)), e, held)
}

// checkIn is check for the image that ref names, or with none, for the host's root.
func (s Service) checkIn(ref string, e *api.Execution, held *store.Pins) (plan, error) {
	compileLimits, refusal := lower(s.Runner.Limits.Compile, e.CompileLimits)
	if refusal = cmp.Or(refusal, runner.CheckArgs("args", e.Args), runner.CheckFiles("run_files", e.RunFiles)); refusal != nil {
		return plan{}, refusal
	}
	p := plan{Execution: e, files: map[string]api.Source{}, request: build.Request{
		Language: e.Language, Files: e.Files, Main: e.Main, Flags: e.CompileArgs, Limits: compileLimits, Tenant: e.Tenant, Priority: e.Priority,
		ProblemImage: e.Image != "", Plain: e.Plain,
	}}
	maps.Copy(p.files, e.Files)
	maps.Copy(p.files, e.RunFiles)
	// Preparing a dummy run checks the rest, and pins the files.
	pinned, err := s.Runner.Prepare(&api.Run{
		Argv: []string{"program"}, Stdin: e.Stdin, Files: p.files, Collect: e.Collect, Limits: e.Limits, Tenant: e.Tenant, Priority: e.Priority,
	})
	if err != nil {
		return plan{}, err
	}
	held.Add(pinned.Close)
	if ref != "" {
		if p.request.Image, err = s.Runner.Acquire("image", ref); err != nil {
			return plan{}, err
		}
		held.Add(p.request.Image.Release)
	}
	return p, nil
}

// checkAndBuild leaves in held what has to outlast the run.
func (s Service) checkAndBuild(ctx context.Context, e *api.Execution, held *store.Pins) (built, error) {
	p, err := s.check(e, held)
	if err != nil {
		return built{}, err
	}
	return s.build(ctx, p, held)
}

func (s Service) build(ctx context.Context, p plan, held *store.Pins) (built, error) {
	program, err := s.Builder.Build(ctx, p.request)
	if err != nil {
		if _, refused := errors.AsType[*api.Error](err); !refused && ctx.Err() != nil {
			err = refuse.Request(api.CodeUnavailable, "the build was cancelled: %v", context.Cause(ctx))
		}
		return built{}, err
	}
	held.Add(program.Close)
	if !program.OK {
		return built{Program: program}, nil
	}
	run, refusal := program.RunAmong(p.files, p.Limits, p.ExactLimits, p.Args)
	if refusal != nil {
		return built{}, refusal
	}
	run.Stdin, run.Collect, run.MergeStderr = p.Stdin, p.Collect, p.MergeStderr
	return built{program, run}, nil
}

// explain adds what the language's runtime reported.
func (b built) explain(result api.Result) api.ExecutionResult {
	explained := result
	// With merged streams, the runtime's report is in standard output.
	if b.run.MergeStderr {
		explained.Stderr = explained.Stdout
	}
	b.Explain(&explained)
	result.Status, result.Message = explained.Status, explained.Message
	uncaught, _ := b.Uncaught(explained)
	return api.ExecutionResult{Compile: b.Compile, Run: &result, Uncaught: uncaught}
}

// lower returns the operator's limits, with each that is asked to be lower in its place.
func lower(most, asked api.Limits) (api.Limits, *api.Error) {
	limits, refusal := config.Limits{Default: most, Max: most}.Resolve(config.Clamp(asked, most))
	if refusal != nil {
		refusal = refuse.Move("compile_"+refusal.Field, refusal)
	}
	return limits, refusal
}
