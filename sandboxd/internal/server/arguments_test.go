package server

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/execution"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/numbered"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/pipeline"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

// idleHost makes workspaces in which no command may start.
type idleHost struct{ workspace.Host }

func (idleHost) MakeDisk(context.Context, string, api.ImageDigest, *os.File) error { return nil }
func (idleHost) Start(context.Context, container.Spec) (workspace.Sandbox, error) {
	return idleSandbox{}, nil
}

type idleSandbox struct{ workspace.Sandbox }

func (idleSandbox) Stopped() <-chan struct{}           { return nil }
func (idleSandbox) Usage() (api.WorkspaceUsage, error) { return api.WorkspaceUsage{}, nil }
func (idleSandbox) DefaultEnv() map[string]string      { return nil }
func (idleSandbox) Destroy() error                     { return nil }

// startWithoutBoxes serves the real validation of every route that takes a command.
func startWithoutBoxes(t *testing.T) fixture {
	return start(t, nil, func(s *Server) {
		defaults := config.Default()
		q := queue.New(queue.Config{Cores: []int{0}, Workspaces: queue.Share{Cores: []int{1}, Memory: api.GiB}})
		runs := &runner.Runner{Store: s.cfg.Store, Queue: q, Limits: defaults.Limits, Log: s.cfg.Log}
		builder, err := build.New(build.Config{Catalog: new(language.Catalog), Runner: runs, Dir: t.TempDir()})
		must(t, err)
		t.Cleanup(builder.Close)
		s.cfg.Runner, s.cfg.Pipelines, s.cfg.Executions = runs, pipeline.Service{Runner: runs}, execution.Service{Runner: runs, Builder: builder}
		s.cfg.Boxes = &numbered.Set{Isolate: defaults.Isolate}
		s.cfg.Submissions = submissions.New(submissions.Config{Accept: func(request *api.Submission) (submissions.Case, error) {
			return (&judge.Judge{Runner: runs}).Accept(request)
		}})
		defaults.Workspaces.Memory = api.GiB
		s.cfg.Workspaces, err = workspace.Open(workspace.Config{
			StateDir: t.TempDir(), Room: func() (api.Size, error) { return api.TiB, nil },
			Host: idleHost{}, Settings: func() config.Workspaces { return defaults.Workspaces },
			Queue: q, Networks: egress.NewSet(nil).Lookup, Log: s.cfg.Log, Policies: func() runner.Policies { return nil },
		})
		must(t, err)
		t.Cleanup(s.cfg.Workspaces.Close)
	})
}

func TestOversizeArgumentsAreTooLargeOnEveryRoute(t *testing.T) {
	f := startWithoutBoxes(t)
	var made api.Workspace
	must(t, json.Unmarshal(f.receive(f.do("POST /v1/workspaces", ""), 201), &made))
	submission := func(problem, test string) string {
		return `{"files":{"a.c":{"text":""}},"problem":{` + problem + `"tests":[{` + test + `"input":{"text":""},"answer":{"text":""}}]}}`
	}
	const program = `{"kind":"testlib","language":"c","files":{"a.c":{"text":""}},"args":ARGS},`
	for _, c := range []struct{ path, body, field string }{
		{"/v1/runs", `{"argv":ARGS}`, "argv"},
		{"/v1/pipelines", `{"runs":[{"argv":ARGS}]}`, "runs[0].argv"},
		{"/v1/executions", `{"args":ARGS}`, "args"},
		{"/v1/submissions", submission("", `"args":ARGS,`), "problem.tests[0].args"},
		{"/v1/submissions", submission("", `"checker_args":ARGS,`), "problem.tests[0].checker_args"},
		{"/v1/submissions", submission(`"checker":`+program, ""), "problem.checker.args"},
		{"/v1/submissions", submission(`"interactor":`+program, ""), "problem.interactor.args"},
		{"/v1/workspaces/" + made.ID + "/exec", `{"argv":ARGS}`, "argv"},
		{"/v1/boxes/0/runs", `{"argv":ARGS}`, "argv"},
	} {
		body := strings.Replace(c.body, "ARGS", `["`+strings.Repeat("x", 2*int(api.MaxArgBytes))+`"]`, 1)
		var reply api.ErrorReply
		must(t, json.Unmarshal(f.receive(f.do("POST "+c.path, body), 413), &reply))
		if reply.Error.Code != api.CodeTooLarge || reply.Error.Field != c.field {
			t.Errorf("%s: got %+v, want too_large at %s", c.path, reply.Error, c.field)
		}
	}
}
