package gojudge

import (
	"fmt"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
)

// go-judge's words for how a command ended.
const (
	accepted      = "Accepted"
	memoryLimit   = "Memory Limit Exceeded"
	timeLimit     = "Time Limit Exceeded"
	outputLimit   = "Output Limit Exceeded"
	fileFailed    = "File Error"
	nonzeroExit   = "Nonzero Exit Status"
	signalled     = "Signalled"
	internalError = "Internal Error"
)

// result is the reply for one command. Its files are written apart, because they can be large.
type result struct {
	Status string `json:"status"`
	// ExitStatus is the exit code, or the number of the signal.
	ExitStatus int               `json:"exitStatus"`
	Error      string            `json:"error,omitempty"`
	Time       int64             `json:"time"`
	Memory     int64             `json:"memory"`
	RunTime    int64             `json:"runTime"`
	FileIDs    map[string]string `json:"fileIds,omitempty"`
	FileErrors []fileError       `json:"fileError,omitempty"`

	files  map[string]content
	cached map[string]bool
}

type fileError struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (r *result) add(name string, c content) { r.files[name] = c }

// fault notes a file's error. It becomes the status only of a program that ended well.
func (r *result) fault(status string, e fileError) {
	r.FileErrors = append(r.FileErrors, e)
	if r.Status == accepted {
		r.Status, r.Error = status, e.Message
	}
}

func (p *plan) result(ran *api.Result) *result {
	r := &result{FileIDs: map[string]string{}, files: map[string]content{}, cached: p.cached}
	p.setStatus(r, ran)
	for fd, stream := range [...]api.Output{{}, ran.Stdout, ran.Stderr} {
		collector := p.collectors[fd]
		if collector == nil {
			continue
		}
		// One byte more than max shows that the stream was longer.
		r.add(collector.name, contentOf(stream).cut(collector.max+1))
		if stream.Size > collector.max {
			r.fault(outputLimit, fileError{collector.name, "CollectSizeExceeded", outputLimit})
		}
	}
	for _, want := range p.wanted {
		p.addFile(r, want, ran.Files[want.path])
	}
	return r
}

func (p *plan) setStatus(r *result, ran *api.Result) {
	cpu, memory := ran.Usage.CPU, ran.Usage.Memory
	r.ExitStatus = ran.ExitCode
	if ran.ExitCode < 0 {
		r.ExitStatus = ran.Signal
		if ran.Signal == 0 {
			r.ExitStatus = int(syscall.SIGKILL)
		}
	}
	// Judges compare the figures with their limits again, so those must agree with the status.
	switch {
	case ran.Status == api.StatusInternalError, ran.Status == api.StatusCancelled:
		r.Status, r.ExitStatus, r.Error = internalError, 0, "the sandbox did not finish the run: see the gateway's log"
	case ran.ExecFailed:
		r.Status, r.ExitStatus, r.Error = internalError, 0, ran.Message
	case ran.Status == api.StatusMemoryLimit, p.memory > 0 && memory > p.memory:
		r.Status, memory = memoryLimit, max(memory, p.run.Limits.Memory)
	case ran.Status == api.StatusTimeLimit:
		r.Status, cpu = timeLimit, max(cpu, p.cpu+1)
	case ran.Status == api.StatusWallLimit:
		r.Status = timeLimit
	case ran.Status == api.StatusOutputLimit:
		r.Status = outputLimit
	case ran.Status == api.StatusForbiddenSyscall:
		// Not "Dangerous Syscall": Hydro takes a word that it does not know for Accepted.
		r.Status, r.ExitStatus, r.Error = signalled, int(syscall.SIGSYS), ran.Message
	case ran.Status == api.StatusOK:
		r.Status = accepted
	case ran.Signal != 0:
		r.Status = signalled
	default:
		r.Status = nonzeroExit
	}
	r.Time, r.Memory, r.RunTime = int64(cpu), int64(memory), int64(ran.Usage.Wall)
}

func (p *plan) addFile(r *result, want wanted, got api.Collected) {
	fail := func(kind, why string) {
		r.fault(fileFailed, fileError{want.name, kind, fmt.Sprintf("copyout: %q: %s", want.name, why)})
	}
	switch {
	case got.TooLarge:
		fail("CopyOutSizeExceeded", got.Error)
	case got.Error != "" && !want.optional:
		fail("CopyOutOpen", got.Error)
	case got.Error != "":
	case got.Size <= p.fileMax:
		r.add(want.name, content{stored: got.ID, size: got.Size})
	default:
		if p.truncate {
			r.add(want.name, content{stored: got.ID, size: got.Size}.cut(p.fileMax))
		}
		fail("CopyOutSizeExceeded", fmt.Sprintf("its %d bytes are more than the limit of %d", got.Size, p.fileMax))
	}
}
