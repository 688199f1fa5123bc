package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/problem"
)

// problemOptions holds the flags that judge and verify share.
type problemOptions struct {
	// name replaces the problem's own.
	name       string
	cpu        api.Duration
	memory     api.Size
	rerun      *api.Rerun
	python     problem.Python
	home       problem.HomeJudge
	showSecret bool
	tenant     string
	priority   api.Priority

	image         string
	deterministic bool
}

func (o *problemOptions) addFlags(cmd *cobra.Command) {
	o.addNameFlag(cmd)
	o.addLimitFlags(cmd)
	cmd.Flags().Func("rerun-margin", "run a test again if it ends at most this `share` over the CPU limit, such as 0.1", o.setRerun)
	o.addReadingFlags(cmd)
	addEnvironmentFlags(cmd, &o.image, &o.deterministic)
	addQueueFlags(cmd, &o.tenant, &o.priority)
}

func (o *problemOptions) addNameFlag(cmd *cobra.Command) {
	cmd.Flags().Func("name", "the problem's `name` (default: the package's own, or else its folder's)", setProblemName(&o.name))
}

func setProblemName(name *string) func(string) error {
	return func(text string) error {
		return cmp.Or(setNonEmpty(name, "the name is empty")(text), api.CheckProblemName(text))
	}
}

func (o *problemOptions) addLimitFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.Var(limitFlag(&o.cpu, "duration", api.ParseDuration), "cpu", "CPU time for each test, in place of the problem's")
	f.Var(limitFlag(&o.memory, "size", api.ParseSize), "memory", "memory for each test, in place of the problem's")
}

func (o *problemOptions) addReadingFlags(cmd *cobra.Command) {
	cmd.Flags().Func("python", "the `implementation` of Python 3: pypy or cpython (default: pypy in a Kattis package)", func(text string) error {
		if o.python = problem.Python(text); o.python != problem.PyPy && o.python != problem.CPython {
			return errors.New("want pypy or cpython")
		}
		return nil
	})
	cmd.Flags().Func("home-judge", "read a Kattis package as this `system` does: kattis or domjudge (default: by its files)", func(text string) error {
		if o.home = problem.HomeJudge(text); o.home != problem.Kattis && o.home != problem.DOMjudge {
			return errors.New("want kattis or domjudge")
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

// openPackage reads a problem, and passes its warnings on. Unless opts names an image, it gets the problem's.
func (a *app) openPackage(path string, opts *problemOptions) (*problem.Package, error) {
	pkg, err := problem.OpenAs(path, opts.home)
	if err != nil {
		return nil, inputError{err}
	}
	opts.image = cmp.Or(opts.image, pkg.Image)
	pkg.Python, pkg.Image = opts.python, opts.image
	if dir, err := os.UserCacheDir(); err == nil {
		pkg.Cache = filepath.Join(dir, "sandboxctl", "generated")
	}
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
	p.Limits.Memory = cmp.Or(opts.memory, p.Limits.Memory)
	// The flags replace the limits of single tests too.
	for i := range p.Tests {
		if opts.memory != 0 {
			p.Tests[i].Memory = 0
		}
		if opts.cpu != 0 {
			p.Tests[i].CPU = 0
		}
	}
	if opts.cpu != 0 {
		p.Limits.CPU = opts.cpu
	} else if pkg.TimeLimit == 0 {
		live.Clear()
		limit, err := pkg.DeriveTimeLimit(ctx, timingBackend{b, a}, p)
		if errors.Is(err, problem.ErrInvalid) {
			return p, fmt.Errorf("%w; give one with --cpu", err)
		} else if err != nil {
			return p, err
		}
		a.notef("the problem has no time limit; derived %v from its submissions", limit)
		p.Limits.CPU = api.Duration(limit)
	}
	p.Name, p.Rerun = cmp.Or(opts.name, p.Name), opts.rerun
	return p, nil
}

// submission joins a solution to the problem.
func (o problemOptions) submission(ctx context.Context, b backend, pkg *problem.Package, p api.Problem, s problem.Solution) (api.Submission, error) {
	submission, err := pkg.Submission(ctx, b, p, s)
	submission.Tenant, submission.Priority = o.tenant, o.priority
	if o.showSecret {
		submission.ShowSecret()
	}
	return submission, err
}
