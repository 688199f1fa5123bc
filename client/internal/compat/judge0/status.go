package judge0

import (
	"net/http"
	"strings"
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

// verdict judges a run by all but its output.
func verdict(run *api.Result, cpuLimit api.Duration) status {
	switch {
	case run.Status == api.StatusInternalError || run.Status == api.StatusCancelled:
		return internalError
	case run.Status == api.StatusTimeLimit || run.Status == api.StatusWallLimit || run.Usage.CPU > cpuLimit:
		return timeLimit
	case run.Status == api.StatusOK:
		return accepted
	case run.Status == api.StatusOutputLimit:
		return fileTooLarge
	case run.Status != api.StatusRuntimeError:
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

// sameOutput ignores white space at the end of each line and of the whole.
func sameOutput(a, b string) bool {
	const space = " \t\r\n\v\f\x00"
	a, b = strings.TrimRight(a, space), strings.TrimRight(b, space)
	for a != "" || b != "" {
		var lineA, lineB string
		lineA, a, _ = strings.Cut(a, "\n")
		lineB, b, _ = strings.Cut(b, "\n")
		if strings.TrimRight(lineA, space) != strings.TrimRight(lineB, space) {
			return false
		}
	}
	return true
}
