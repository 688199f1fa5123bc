package judge0

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

var tokenPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// newToken returns a version 4 UUID.
func newToken() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// ticket names a submission as Judge0's caller does, and as the sandbox does.
type ticket struct{ token, id string }

// submission is all that can be shown of one.
type submission struct {
	ticket
	outcome
	created, finished time.Time

	// The rest is read only if a view needs it.
	memo
	source, stdin, expected string
	merge                   bool
}

// outcome is what became of a submission.
type outcome struct {
	status                                 status
	stdout, stderr, compileOutput, message string
	// ran says that the fields below are known.
	ran              bool
	exitCode, signal int
	cpu, wall        api.Duration
	memory           api.Size
}

// find loads one of the caller's own submissions, or fails with client.ErrNotFound.
func (s *Service) find(ctx context.Context, token string, v view) (submission, error) {
	if !tokenPattern.MatchString(token) {
		return submission{}, client.ErrNotFound
	}
	id, err := s.core.Sandbox.Find(ctx, gateway.CallerOf(ctx).Tenant(gateway.Judge0), token)
	if err != nil {
		return submission{}, err
	}
	sub, err := s.load(ctx, ticket{token, id}, v.needsRequest())
	if err == nil && s.cfg.Keep > 0 && !sub.finished.IsZero() && time.Since(sub.finished) > s.cfg.Keep {
		err = client.ErrNotFound
	}
	return sub, err
}

func (s *Service) load(ctx context.Context, t ticket, withRequest bool) (sub submission, err error) {
	sub.ticket = t
	report, err := s.core.Sandbox.Report(ctx, t.id)
	if refusal := refusedAttribute(err); refusal != nil {
		// A fleet learns of a daemon's refusal only when it is the submission's turn.
		_, sub.message = s.core.Explain(err)
		sub.status = internalError
		return sub, nil
	} else if err != nil {
		return sub, err
	}
	sub.created, sub.finished = report.SubmittedAt, report.FinishedAt
	if sub.outcome, err = s.outcomeOf(ctx, report); err != nil || !withRequest {
		return sub, err
	}
	request, err := s.core.Sandbox.Request(ctx, t.id)
	if errors.Is(err, client.ErrNotFound) && sub.status == internalError {
		return sub, nil // A fleet keeps no request that it has given up on.
	} else if err != nil {
		return sub, err
	}
	run := request.Run
	if run == nil || json.Unmarshal([]byte(run.Memo), &sub.memo) != nil {
		return sub, client.ErrNotFound // Another client has used this tenant and key.
	}
	sub.source, sub.stdin, sub.expected = string(request.Files[request.Main].Inline()), string(run.Stdin.Inline()), string(run.Answer.Inline())
	sub.merge = run.MergeStderr
	return sub, nil
}

func (s *Service) outcomeOf(ctx context.Context, report *api.Report) (outcome, error) {
	switch report.State {
	case api.StateQueued:
		return outcome{status: inQueue}, nil
	case api.StateRunning:
		return outcome{status: processing}, nil
	}
	ran, err := s.core.LastRun(ctx, report)
	if errors.Is(err, gateway.ErrUnfinished) {
		return outcome{status: internalError, message: gateway.ErrUnfinished.Error()}, nil
	} else if err != nil {
		return outcome{}, err
	}
	out := outcome{status: compileError}
	if c := report.Compile; c != nil && (ran == nil || !isScript(report.Language)) {
		out.compileOutput = c.Stdout.String() + c.Stderr.String()
		if ran == nil && (c.Status != api.StatusRuntimeError || out.compileOutput == "") {
			out.compileOutput += "Compilation failed: " + c.Message + "\n"
		}
	}
	if ran == nil {
		return out, nil
	}
	out.ran, out.exitCode, out.signal, out.stdout, out.stderr = true, ran.ExitCode, ran.Signal, ran.Stdout, ran.Stderr
	out.cpu, out.wall, out.memory = ran.Usage.CPU, ran.Usage.Wall, ran.Usage.Memory
	switch out.status = statusOf(ran.TestResult); {
	case out.status == accepted:
		out.cpu, out.wall, out.memory = average(report.Tests)
	case out.status == wrongAnswer:
	case ran.Verdict == api.VerdictTimeLimit:
		out.message = "Time limit exceeded"
	case ran.Verdict == api.VerdictWallLimit:
		out.message = "Time limit exceeded (wall clock)"
	case out.status == nonZeroExit:
		out.message = fmt.Sprintf("Exited with error status %d", ran.ExitCode)
	case ran.ExitCode == 0 && ran.Verdict == api.VerdictRuntimeError:
		out.message = "Uncaught error in a thread"
	default:
		out.message = ran.Message
	}
	return out, nil
}

func average(runs []api.TestResult) (cpu, wall api.Duration, memory api.Size) {
	for _, run := range runs {
		cpu, wall, memory = cpu+run.Usage.CPU, wall+run.Usage.Wall, memory+run.Usage.Memory
	}
	return cpu / api.Duration(len(runs)), wall / api.Duration(len(runs)), memory / api.Size(len(runs))
}
