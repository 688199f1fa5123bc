package judge0

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

// workTimeout bounds a submission's build and runs, with their waits in the daemon's queue.
const workTimeout = 15 * time.Minute

// outcome is what became of a submission.
type outcome struct {
	status                                 status
	stdout, stderr, compileOutput, message string
	// unserved says that no worker of a fleet took it.
	unserved bool
	// ran says that the fields below are known.
	ran              bool
	exitCode, signal int
	cpu, wall        api.Duration
	memory           api.Size
}

// enqueue starts on a request, unless the queue is full. The channel gets the finished submission.
func (s *Service) enqueue(o *validRequest, e api.Execution) (submission, <-chan submission, bool) {
	select {
	case s.queued <- struct{}{}:
	default:
		return submission{}, nil, false
	}
	unpacked := 0
	for _, file := range e.Files {
		unpacked += len(file.Base64)
	}
	sub, ok := s.store.add(o, unpacked)
	if !ok {
		<-s.queued
		return submission{}, nil, false
	}
	done := make(chan submission, 1)
	s.workers.Go(func() {
		defer func() { <-s.queued }()
		s.running <- struct{}{}
		s.store.start(sub.token)
		result, err := s.judge(o, e)
		// Other faults may name hosts and their paths, so they go to the log alone.
		shown := []api.ErrorCode{api.CodeInvalidRequest, api.CodeTooLarge, api.CodeQueueFull}
		if refusal, ok := errors.AsType[*api.Error](err); ok && slices.Contains(shown, refusal.Code) {
			result = outcome{status: internalError, message: refusal.Message}
		} else if errors.Is(err, fleet.ErrNoWorker) {
			s.cfg.Log.Error("a submission found no worker", "error", err)
			result = outcome{status: internalError, message: gateway.NoWorker, unserved: true}
		} else if err != nil {
			s.cfg.Log.Error("a submission failed", "error", err)
			result = outcome{status: internalError, message: "the sandbox daemon did not finish the submission"}
		}
		finished := s.store.finish(sub.token, result)
		<-s.running
		done <- finished
		if o.CallbackURL.text != "" {
			if err := s.callbacks.send(s.life, finished); err != nil {
				s.cfg.Log.Warn("a callback failed", "error", err)
			}
		}
	})
	return sub, done, true
}

// judge repeats the run as asked, up to its first failure, and averages what it used.
func (s *Service) judge(o *validRequest, e api.Execution) (outcome, error) {
	ctx, cancel := context.WithTimeout(s.life, workTimeout)
	defer cancel()
	var sum outcome
	for n := int64(1); ; n++ {
		last, err := s.runOnce(ctx, o, e)
		if err != nil || last.status != accepted {
			return last, err
		}
		sum.cpu, sum.wall, sum.memory = sum.cpu+last.cpu, sum.wall+last.wall, sum.memory+last.memory
		if n >= int64(o.settings[runs]) {
			last.cpu, last.wall, last.memory = sum.cpu/api.Duration(n), sum.wall/api.Duration(n), sum.memory/api.Size(n)
			return last, nil
		}
	}
}

func (s *Service) runOnce(ctx context.Context, o *validRequest, e api.Execution) (outcome, error) {
	result, err := s.cfg.Client.Execute(ctx, e)
	if err != nil {
		return outcome{}, err
	}
	out := outcome{status: compileError}
	if c := result.Compile; c != nil {
		out.compileOutput = c.Stdout.String() + c.Stderr.String()
		if result.Run == nil && (c.Status != api.StatusRuntimeError || out.compileOutput == "") {
			out.compileOutput += "Compilation failed: " + c.Message + "\n"
		}
	}
	run := result.Run
	if run == nil {
		return out, nil
	}
	if strings.HasPrefix(o.language.file, "script.") {
		out.compileOutput = "" // Clients would take a check's "syntax OK" for a fault.
	}
	if out.stdout, out.stderr, err = gateway.ReadStreams(ctx, s.cfg.Client, run, e.Limits.Output); err != nil {
		return outcome{}, err
	}
	out.ran, out.exitCode, out.signal = true, run.ExitCode, run.Signal
	out.cpu, out.wall, out.memory = run.Usage.CPU, run.Usage.Wall, run.Usage.Memory
	switch out.status = verdict(run, seconds(o.settings[cpuTime])); out.status {
	case accepted:
		switch {
		case !o.ExpectedOutput.set || sameOutput(o.ExpectedOutput.text, out.stdout):
		case result.Uncaught == api.StatusMemoryLimit:
			out.status, out.message = otherError, "Ran out of memory in a thread"
		case result.Uncaught != "":
			out.status, out.message = otherError, "Uncaught error in a thread"
		default:
			out.status = wrongAnswer
		}
	case timeLimit:
		if out.message = "Time limit exceeded"; run.Status == api.StatusWallLimit {
			out.message += " (wall clock)"
		}
	case nonZeroExit:
		out.message = fmt.Sprintf("Exited with error status %d", run.ExitCode)
	default:
		out.message = run.Message
	}
	return out, nil
}
