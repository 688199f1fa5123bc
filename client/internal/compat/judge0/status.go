package judge0

import (
	"net/http"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

// status is one of Judge0's ids.
type status int

const (
	inQueue status = iota + 1
	processing
	accepted
	wrongAnswer
	timeLimit
	compileError
	segfault
	fileTooLarge
	arithmeticError
	aborted
	nonZeroExit
	otherError
	internalError
	execFormatError
)

type statusReply struct {
	ID          status `json:"id"`
	Description string `json:"description"`
}

func (s status) reply() statusReply {
	return statusReply{s, [...]string{
		"In Queue", "Processing", "Accepted", "Wrong Answer", "Time Limit Exceeded", "Compilation Error",
		"Runtime Error (SIGSEGV)", "Runtime Error (SIGXFSZ)", "Runtime Error (SIGFPE)", "Runtime Error (SIGABRT)",
		"Runtime Error (NZEC)", "Runtime Error (Other)", "Internal Error", "Exec Format Error",
	}[s-1]}
}

func listStatuses(w http.ResponseWriter, _ *http.Request) {
	var all []statusReply
	for s := inQueue; s <= execFormatError; s++ {
		all = append(all, s.reply())
	}
	gateway.WriteJSON(w, http.StatusOK, all)
}

// statusOf translates the verdict of a run.
func statusOf(run api.TestResult) status {
	switch {
	case run.Verdict == api.VerdictAccepted:
		return accepted
	case run.Verdict == api.VerdictWrongAnswer:
		return wrongAnswer
	case run.Verdict == api.VerdictTimeLimit || run.Verdict == api.VerdictWallLimit:
		return timeLimit
	case run.Verdict == api.VerdictOutputLimit:
		return fileTooLarge
	case run.Verdict != api.VerdictRuntimeError || run.ExitCode == 0: // the latter after an uncaught error in a thread
		return otherError
	case run.ExecFailed:
		return execFormatError
	}
	switch syscall.Signal(run.Signal) {
	case 0:
		return nonZeroExit
	case syscall.SIGSEGV:
		return segfault
	case syscall.SIGXFSZ:
		return fileTooLarge
	case syscall.SIGFPE:
		return arithmeticError
	case syscall.SIGABRT:
		return aborted
	default:
		return otherError
	}
}
