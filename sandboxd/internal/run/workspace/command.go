package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// hangUpGrace is the time between SIGHUP and SIGKILL.
const hangUpGrace = time.Second

// Process is a command that has started.
type Process struct {
	Program
	run     *run
	timeout api.Duration
}

// Start checks a command, but for its Stdin, and starts it. The caller waits for it.
func (s *Session) Start(command *api.Command, stdout, stderr io.Writer) (*Process, error) {
	env := s.environment(command.Env)
	if refusal := checkCommand(command, env); refusal != nil {
		return nil, refusal
	}
	launch := container.Command{Argv: command.Argv, Dir: api.WorkspacePath(command.Dir), Terminal: command.Terminal, Stdout: stdout, Stderr: stderr}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		launch.Env = append(launch.Env, name+"="+env[name])
	}
	program, err := s.run.sandbox.Start(launch)
	if err != nil {
		return nil, s.orEnded(err)
	}
	return &Process{Program: program, run: s.run, timeout: command.Timeout}, nil
}

// environment returns a command's variables. Each layer replaces those before it.
func (s *Session) environment(own map[string]string) map[string]string {
	env := map[string]string{}
	maps.Copy(env, s.run.sandbox.DefaultEnv())
	for _, variable := range s.run.network.Env() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	maps.Copy(env, s.w.Spec.Env)
	maps.Copy(env, own)
	return env
}

// checkCommand takes all the variables, since they count together.
func checkCommand(command *api.Command, env map[string]string) *api.Error {
	if command.Timeout < 0 {
		return refuse.Invalid("timeout_ms", "must not be negative")
	}
	if len(command.Argv) == 0 && command.Terminal != nil {
		return cmp.Or(runner.CheckEnv(env, 0), checkPath("dir", command.Dir))
	}
	return cmp.Or(runner.CheckCommand(command.Argv, env), checkPath("dir", command.Dir))
}

// Wait returns when the command has ended and its output has been written. It
// enforces the time-out, and takes the end of ctx for a hang-up.
func (p *Process) Wait(ctx context.Context) api.CommandResult {
	done := make(chan api.CommandResult, 1)
	go func() { done <- p.Program.Wait() }()
	var timeout, grace <-chan time.Time
	if p.timeout > 0 {
		timeout = time.After(p.timeout.Std())
	}
	// A signal fails only when the command has just ended, which done then says.
	for hangUp, timedOut := ctx.Done(), false; ; {
		select {
		case <-timeout:
			timedOut = true
			_ = p.Signal(unix.SIGKILL)
		case <-hangUp:
			hangUp, grace = nil, time.After(hangUpGrace)
			if p.run.ctx.Err() == nil { // Otherwise the teardown kills it.
				_ = p.Signal(unix.SIGHUP)
			}
		case <-grace:
			_ = p.Signal(unix.SIGKILL)
		case result := <-done:
			return p.explain(result, timedOut, context.Cause(ctx))
		}
	}
}

// explain adds what the sandbox cannot know. A command that exited by itself keeps
// its status, even if a slow client made its result late.
func (p *Process) explain(result api.CommandResult, timedOut bool, hangUp error) api.CommandResult {
	signalled := result.Status == api.StatusRuntimeError && result.Signal != 0
	switch why := cmp.Or(context.Cause(p.run.ctx), hangUp); {
	case signalled && timedOut && result.Signal == int(unix.SIGKILL):
		result.Status, result.Message = api.StatusWallLimit, fmt.Sprintf("the command ran for longer than its time-out of %v", p.timeout)
	case why != nil && (signalled || result.Status == api.StatusCancelled):
		result.Status, result.Message = api.StatusCancelled, "cancelled: "+why.Error()
	}
	result.Traffic = p.run.proxy.Report()
	return result
}
