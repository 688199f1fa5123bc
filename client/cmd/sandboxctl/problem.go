package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/problem"
)

// problemOptions holds the flags that judge and verify share.
type problemOptions struct {
	cpu        api.Duration
	memory     api.Size
	rerun      *api.Rerun
	python     problem.Python
	showSecret bool
	tenant     string
	priority   api.Priority

	image         string
	deterministic bool
}

func (o *problemOptions) addFlags(cmd *cobra.Command) {
	o.addLimitFlags(cmd)
	cmd.Flags().Func("rerun-margin", "run a test again if it ends at most this `share` over the CPU limit, such as 0.1", o.setRerun)
	o.addPythonFlag(cmd)
	addEnvironmentFlags(cmd, &o.image, &o.deterministic)
	addQueueFlags(cmd, &o.tenant, &o.priority)
}

func (o *problemOptions) addLimitFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.Var(limitFlag(&o.cpu, "duration", api.ParseDuration), "cpu", "CPU time for each test, in place of the problem's")
	f.Var(limitFlag(&o.memory, "size", api.ParseSize), "memory", "memory for each test, in place of the problem's")
}

func (o *problemOptions) addPythonFlag(cmd *cobra.Command) {
	cmd.Flags().Func("python", "the `implementation` of Python 3: pypy or cpython (default: pypy in a Kattis package)", func(text string) error {
		if o.python = problem.Python(text); o.python != problem.PyPy && o.python != problem.CPython {
			return errors.New("want pypy or cpython")
		}
		return nil
	})
}

func (o *problemOptions) setRerun(text string) error {
	margin, err := strconv.ParseFloat(text, 64)
	if err == nil && margin > 0 && margin <= api.MaxRerunMargin {
		o.rerun = &api.Rerun{Margin: margin}
		return nil
	}
	return fmt.Errorf("want a share of the limit above 0 and at most %v, such as 0.1", api.MaxRerunMargin)
}

// openPackage reads a problem, and passes its warnings on.
func (a *app) openPackage(path string, opts problemOptions) (*problem.Package, error) {
	pkg, err := problem.Open(path)
	if err != nil {
		return nil, inputError{err}
	}
	pkg.Python = opts.python
	pkg.OnWarning = func(warning string) { a.notef("warning: %s", term.Escape(warning)) }
	for _, warning := range pkg.Warnings {
		pkg.OnWarning(warning)
	}
	return pkg, nil
}

// loadProblem sends the package's data, and settles the limits.
func (a *app) loadProblem(ctx context.Context, b backend, pkg *problem.Package, opts problemOptions) (api.Problem, error) {
	live := term.NewLive(a.stderr)
	defer live.Clear()
	live.Show("sending the problem")
	p, err := pkg.Problem(ctx, b)
	if err != nil {
		return p, err
	}
	p.Image, p.Deterministic = opts.image, opts.deterministic
	if opts.memory != 0 {
		p.Limits.Memory = opts.memory
	}
	if opts.showSecret {
		for i := range p.Tests {
			p.Tests[i].Hidden = false
		}
	}
	if opts.cpu != 0 {
		p.Limits.CPU = opts.cpu
	} else if pkg.TimeLimit == 0 {
		live.Clear()
		limit, err := pkg.DeriveTimeLimit(ctx, timingBackend{b, a, opts}, p)
		if errors.Is(err, problem.ErrInvalid) {
			return p, fmt.Errorf("%w; give one with --cpu", err)
		} else if err != nil {
			return p, err
		}
		a.notef("the problem has no time limit; derived %v from its submissions", limit)
		p.Limits.CPU = api.Duration(limit)
	}
	p.Rerun = opts.rerun
	return p, nil
}

// timingBackend judges the submissions that a time limit is derived from like the
// user's own: with progress, and in the same place in the queue.
type timingBackend struct {
	backend
	app  *app
	opts problemOptions
}

func (t timingBackend) Judge(ctx context.Context, s api.Submission, _ ...client.SubmitOption) (*api.Report, error) {
	s.Tenant, s.Priority = t.opts.tenant, t.opts.priority
	return t.app.follow(ctx, t.backend, "deriving the time limit  ", s)
}

// submission joins a solution to the problem.
func (o problemOptions) submission(ctx context.Context, b backend, pkg *problem.Package, p api.Problem, s problem.Solution) (api.Submission, error) {
	submission, err := pkg.Submission(ctx, b, p, s)
	submission.Tenant, submission.Priority = o.tenant, o.priority
	return submission, err
}
