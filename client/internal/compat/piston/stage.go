package piston

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// reply is the outcome of an execution.
type reply struct {
	Language string `json:"language"`
	Version  string `json:"version"`
	Compile  *stage `json:"compile,omitempty"`
	Run      *stage `json:"run"`
}

// stage is the outcome of a build or a run. It has a code or a signal, never both.
type stage struct {
	Stdout   string  `json:"stdout"`
	Stderr   string  `json:"stderr"`
	Output   string  `json:"output"`
	Code     *int    `json:"code"`
	Signal   *string `json:"signal"`
	Message  *string `json:"message"`
	Status   *string `json:"status"`
	CPUTime  int64   `json:"cpu_time"`
	WallTime int64   `json:"wall_time"`
	Memory   int64   `json:"memory"`
}

// resultOf takes a test that had no answer to compare with.
func resultOf(test api.TestResult) *api.Result {
	r := &api.Result{
		Status: api.Status(test.Verdict), ExitCode: test.ExitCode, Signal: test.Signal, ExecFailed: test.ExecFailed,
		Message: test.Message, Usage: test.Usage, Stdout: *test.Stdout, Stderr: *test.Stderr,
	}
	if test.Verdict == api.VerdictAccepted {
		r.Status = api.StatusOK
	}
	return r
}

func stageOf(r *api.Result, stdout, stderr string) *stage {
	s := &stage{
		Stdout: stdout, Stderr: stderr, Output: stdout + stderr,
		CPUTime: r.Usage.CPU.Std().Milliseconds(), WallTime: r.Usage.Wall.Std().Milliseconds(), Memory: int64(r.Usage.Memory),
	}
	status, message := failure(r)
	if status != "" {
		s.Status, s.Message = &status, &message
	}
	switch status {
	case "", "RE":
		s.Code = &r.ExitCode
	case "SG":
		s.Signal = new(signalName(r))
	case "TO", "OL", "EL":
		s.Signal = new("SIGKILL")
	}
	return s
}

// failure returns Piston's status and message, which are empty for a success.
func failure(r *api.Result) (status, message string) {
	switch r.Status {
	case api.StatusOK:
		return "", ""
	case api.StatusTimeLimit:
		return "TO", "Time limit exceeded"
	case api.StatusWallLimit:
		return "TO", "Time limit exceeded (wall clock)"
	case api.StatusOutputLimit:
		if r.Stderr.Size > r.Stdout.Size {
			return "EL", "stderr length exceeded"
		}
		return "OL", "stdout length exceeded"
	case api.StatusMemoryLimit:
		// A runtime may notice first, and exit by itself.
		if r.ExitCode > 0 {
			return "RE", "Memory limit exceeded"
		}
		return "SG", "Memory limit exceeded"
	case api.StatusForbiddenSyscall:
		return "SG", r.Message
	case api.StatusRuntimeError:
		switch {
		case r.Signal != 0:
			return "SG", fmt.Sprintf("Caught fatal signal %d", r.Signal)
		case r.ExitCode > 0 && !r.ExecFailed:
			return "RE", fmt.Sprintf("Exited with error status %d", r.ExitCode)
		case r.ExitCode > 0:
			return "RE", r.Message
		}
	}
	// Without a code, no caller takes this for a success.
	return "XX", r.Message
}

func signalName(r *api.Result) string {
	switch name := unix.SignalName(syscall.Signal(r.Signal)); {
	case r.Status == api.StatusForbiddenSyscall:
		return "SIGSYS"
	case r.Signal == 0:
		return "SIGKILL"
	case name == "":
		return fmt.Sprintf("SIG%d", r.Signal)
	default:
		return name
	}
}
