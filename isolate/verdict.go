package isolate

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/seccomp/filter"
)

const cancelledMessage = "the run was cancelled"

// result decides the status. It returns an error where the fault is not the program's.
func (o *outcome) result(spec *Spec) (Result, error) {
	if err := o.fault(spec); err != nil {
		return Result{}, err
	}
	r := Result{
		ExitCode:        o.status.ExitStatus(),
		ExecFailed:      o.execError != 0,
		CPU:             max(o.usage.CPU-o.setupCPU, 0),
		Wall:            o.ended - o.started,
		Waited:          o.usage.Stalled,
		Throttled:       o.usage.Throttled,
		Switches:        o.switches,
		Instructions:    o.instructions,
		Ended:           o.ended,
		PeakMemoryBytes: o.usage.PeakMemoryBytes,
		PeakEstimated:   o.usage.PeakSampled,
		StdoutCut:       o.stdoutCut,
		StderrCut:       o.stderrCut,
		ProcessLimitHit: o.usage.ProcessLimitHit,
		DiskFull:        o.diskFull,
		MaxRSSBytes:     o.maxRSSBytes,
		OOMKilled:       o.usage.OOMKilled,
		Killed:          o.end != endExited,
	}
	if !r.OOMKilled {
		// A later run finds those files in the page cache, and is not charged for them.
		r.PeakMemoryBytes = max(r.PeakMemoryBytes-o.usage.CachedBytes, min(r.PeakMemoryBytes, 256<<10))
	}
	if r.PeakEstimated {
		// The resident set has what came and went between samples, but also shared pages, which no limit counts.
		r.PeakMemoryBytes = min(max(r.PeakMemoryBytes, o.maxRSSBytes), spec.Limits.MemoryBytes)
	}
	if o.setupError != 0 {
		r.SetupError = spec.setup().describe(o.setupStep, o.setupError)
	}
	if r.Waited < 0 && o.runnable >= 0 {
		// All of the box's CPU time comes off, since the first thread also waits behind the others.
		r.Waited = max(o.runnable-r.CPU, 0)
	}
	if o.status.Signaled() {
		r.Signal = int(o.status.Signal())
	}
	limits := spec.Limits
	switch {
	case o.cancelled:
		r.Status, r.Message = Cancelled, cancelledMessage
		return r, nil
	case o.end == endForbidden:
		r.Status, r.Message = ForbiddenSyscall, "forbidden system call: "+filter.Describe(o.syscallArch, o.syscallNr)
	case o.usage.OOMKilled && (!spec.KillOne || !r.Killed) || o.execError == unix.ENOMEM && o.usage.MemoryLimitHit:
		r.Status, r.Message = MemoryLimit, "needed more than "+formatBytes(limits.MemoryBytes)+" of memory"
	case o.stdoutCut || o.stderrCut:
		r.Status, r.Message = OutputLimit, "wrote more than "+formatBytes(limits.OutputBytes)+" of output"
	case r.CPU > limits.CPU:
		r.Status, r.Message = TimeLimit, fmt.Sprintf("used more than %v of CPU time", limits.CPU)
	case o.end == endWall || r.Wall > limits.Wall:
		r.Status, r.Message = WallLimit, fmt.Sprintf("was still running after %v", limits.Wall)
	case o.end != endExited:
		return Result{}, errors.New("the run was stopped for no known reason")
	case r.SetupError != "":
		r.Status, r.Message = RuntimeError, r.SetupError
	case r.ExecFailed:
		r.Status, r.Message = RuntimeError, describeExecError(spec, o.execError)
	case r.Signal != 0:
		r.Status, r.Message = RuntimeError, describeSignal(o.status.Signal())
	case r.ExitCode != 0:
		r.Status, r.Message = RuntimeError, fmt.Sprintf("exited with code %d", r.ExitCode)
	default:
		r.Status = OK
		return r, nil
	}
	if r.ProcessLimitHit {
		r.Message += fmt.Sprintf("; it hit the limit of %d processes and threads", limits.Processes)
	}
	if r.DiskFull {
		r.Message += "; it hit the disk limit of " + formatBytes(limits.DiskBytes)
	}
	return r, nil
}

// fault returns what went wrong on our side, if anything did.
func (o *outcome) fault(spec *Spec) error {
	if o.usage.OOMKilled && !o.usage.MemoryLimitHit {
		return errors.New("the program was killed within its memory limit, because the host ran out of memory")
	}
	if o.started == 0 {
		return errors.New("the program's process was killed before it could start")
	}
	switch o.execError {
	case 0, unix.ENOENT, unix.EACCES, unix.EPERM, unix.ENOEXEC, unix.E2BIG, unix.ELOOP,
		unix.ENAMETOOLONG, unix.EISDIR, unix.ELIBBAD, unix.EINVAL, unix.EFAULT:
		return nil
	case unix.EIO: // what the kernel says of a binary that is cut short
		return nil
	case unix.ENOMEM:
		if o.usage.MemoryLimitHit {
			return nil
		}
		fallthrough
	case unix.EMFILE:
		if spec.Rlimits != (Rlimits{}) {
			return nil
		}
	case unix.ETXTBSY: // the user, or a redirection, has it open for writing
		if o.assembled || spec.Redirect != (Redirects{}) {
			return nil
		}
	}
	return fmt.Errorf("execute the program: %w", o.execError)
}

func describeExecError(spec *Spec, err syscall.Errno) string {
	name := spec.Argv[0]
	message := fmt.Sprintf("cannot execute %.200q: %v", name, err)
	switch {
	case err == unix.ENOENT && !spec.NoPathSearch && !strings.Contains(name, "/"):
		return message + " (it is not in the box's PATH; a file in /box needs ./ in front)"
	case err == unix.ENOENT:
		return message + " (it, or the interpreter that it names, is not in the box)"
	case err == unix.EACCES:
		return message + " (is it marked as executable?)"
	case err == unix.ENOEXEC:
		return message + " (it is neither a binary for this machine nor a script with a #! line)"
	}
	return message
}

func describeSignal(signal syscall.Signal) string {
	message := fmt.Sprintf("killed by signal %d", signal)
	if name := unix.SignalName(signal); name != "" {
		message += " (" + name + ")"
	}
	switch signal {
	case unix.SIGSEGV:
		return message + ": an invalid memory access, such as an index out of range, a null pointer or a stack overflow"
	case unix.SIGABRT:
		return message + ": a failed assertion, an uncaught exception or a damaged heap"
	case unix.SIGFPE:
		return message + ": an integer division by zero, or one that overflows"
	case unix.SIGILL, unix.SIGTRAP:
		return message + ": an illegal instruction, often from a function that ends without returning its value"
	case unix.SIGBUS:
		return message + ": an access that is misaligned or past the end of a mapped file"
	case unix.SIGPIPE:
		return message + ": a write to a pipe that nobody reads"
	}
	return message
}

// formatBytes uses the largest unit that keeps n exact.
func formatBytes(n int64) string {
	unit := "bytes"
	for _, next := range []string{"KiB", "MiB", "GiB"} {
		if n%1024 != 0 {
			break
		}
		n, unit = n/1024, next
	}
	return fmt.Sprintf("%d %s", n, unit)
}
