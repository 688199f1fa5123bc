package main

import (
	"context"
	"fmt"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// sandboxd is the daemon as a contender.
type sandboxd struct{ *client.Client }

func (sandboxd) name() string { return nameSandboxd }

func (j job) limits() api.Limits {
	return api.Limits{
		CPU: api.Duration(j.cpuLimit()), Wall: api.Duration(wallLimit),
		Memory: memoryLimit, Processes: processLimit, Output: outputLimit,
	}
}

func (s sandboxd) request(ctx context.Context, j job) (api.Run, error) {
	file, err := s.UploadFile(ctx, j.program)
	return api.Run{
		Argv:   append([]string{"./program"}, j.args...),
		Files:  map[string]api.Source{"program": api.Stored(file.ID).AsExecutable()},
		Limits: j.limits(),
	}, err
}

func (s sandboxd) prepare(ctx context.Context, j job) (starter, error) {
	request, err := s.request(ctx, j)
	want := api.StatusOK
	if j.killAt > 0 {
		want = api.StatusTimeLimit
	}
	return func(int) (usage, error) {
		result, err := s.expect(ctx, request, want)
		return usageOf(result.Usage), err
	}, err
}

func (s sandboxd) expect(ctx context.Context, request api.Run, want api.Status) (api.Result, error) {
	result, err := s.Run(ctx, request)
	if err != nil {
		return api.Result{}, err
	} else if result.Status != want {
		return api.Result{}, fmt.Errorf("the program ended with %s, not %s: %q", result.Status, want, result.Message)
	}
	return *result, nil
}

// judge is a daemon or a fleet.
type judge interface {
	Judge(context.Context, api.Submission, ...client.SubmitOption) (*api.Report, error)
}

// submitter has the same submission judged each time, and gives its first test's
// usage. Only the first time may compile.
func submitter(ctx context.Context, s judge, submission api.Submission) starter {
	built := false
	return func(int) (usage, error) {
		report, err := s.Judge(ctx, submission)
		switch {
		case err != nil:
			return usage{}, err
		case report.Passed != len(submission.Problem.Tests):
			return usage{}, fmt.Errorf("%d of %d tests passed: %s %q", report.Passed, report.Total, report.Verdict, report.Message)
		case built && !report.CompileCached:
			return usage{}, fmt.Errorf("submission %s was compiled again", report.ID)
		}
		built = true
		return usageOf(report.Tests[0].Usage), nil
	}
}

func usageOf(u api.Usage) usage { return usage{cpu: u.CPU.Std(), wall: u.Wall.Std()} }
