package isolatecli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// The values of a meta file's "status". Success has none.
const (
	statusExit    = "RE"
	statusSignal  = "SG"
	statusTimeout = "TO"
	statusFault   = "XX"
)

// outcome is a meta file, and the line for standard error.
type outcome struct {
	lines           []string
	status, message string
}

// describe translates a result. cause is why the run was stopped, if it was.
func describe(r *api.BoxResult, cg bool, cause error) (out outcome) {
	if r.SetupError != "" {
		out.fail(statusFault, r.SetupError)
		return out
	}
	cpu, wall := formatSeconds(r.Usage.CPU), formatSeconds(r.Usage.Wall)
	out.lines = []string{"time:" + cpu, "time-wall:" + wall}
	out.add("max-rss", int64(r.MaxRSS)/1024)
	out.add("csw-voluntary", r.Usage.VoluntarySwitches)
	out.add("csw-forced", r.Usage.InvoluntarySwitches)
	if cg {
		out.add("cg-mem", int64(r.Usage.Memory)/1024)
		if r.OOMKilled {
			out.add("cg-oom-killed", 1)
		}
	}
	timedOut := r.Status == api.StatusTimeLimit || r.Status == api.StatusWallLimit
	if (timedOut || r.Status == api.StatusOutputLimit) && r.Killed {
		out.add("killed", 1)
	}
	var sig interrupt
	switch {
	case r.Status == api.StatusTimeLimit:
		out.fail(statusTimeout, "Time limit exceeded")
	case r.Status == api.StatusWallLimit:
		out.fail(statusTimeout, "Time limit exceeded (wall clock)")
	case r.Status == api.StatusCancelled && errors.As(cause, &sig):
		out.add("killed", 1)
		out.interrupted(sig)
	case r.Status == api.StatusCancelled || r.Status == api.StatusInternalError:
		out.fail(statusFault, r.Message)
	case r.Status == api.StatusForbiddenSyscall:
		out.killedAs(syscall.SIGSYS, r.Message)
	case r.Status == api.StatusOutputLimit || r.OverQuota && r.Signal == 0:
		out.killedAs(syscall.SIGXFSZ, r.Message)
	case r.Signal != 0:
		out.add("exitsig", int64(r.Signal))
		out.fail(statusSignal, fmt.Sprintf("Caught fatal signal %d", r.Signal))
	case r.ExitCode > 0:
		out.add("exitcode", int64(r.ExitCode))
		out.fail(statusExit, fmt.Sprintf("Exited with error status %d", r.ExitCode))
	case r.ExitCode == 0:
		out.add("exitcode", 0)
		out.message = fmt.Sprintf("OK (%s sec real, %s sec wall)", cpu, wall)
	default:
		out.fail(statusFault, r.Message)
	}
	return out
}

func (o *outcome) add(key string, value int64) {
	o.lines = append(o.lines, fmt.Sprintf("%s:%d", key, value))
}

func (o *outcome) fail(status, message string) { o.status, o.message = status, message }

// killedAs names the signal that fits. The daemon uses SIGKILL, which judges take for a lack of memory.
func (o *outcome) killedAs(sig syscall.Signal, why string) {
	o.add("exitsig", int64(sig))
	o.fail(statusSignal, fmt.Sprintf("Caught fatal signal %d (%s)", sig, why))
}

func (o *outcome) interrupted(sig interrupt) {
	if reactionTo(syscall.Signal(sig)) == fatal {
		o.fail(statusFault, fmt.Sprintf("Sandbox keeper received fatal signal %d", sig))
		return
	}
	o.add("exitsig", int64(sig))
	o.fail(statusSignal, "Interrupted")
}

func (o *outcome) exitStatus() int {
	switch o.status {
	case "":
		return exitOK
	case statusFault:
		return exitFault
	default:
		return exitFailed
	}
}

func (o *outcome) text() string {
	var text strings.Builder
	for _, line := range o.lines {
		text.WriteString(line + "\n")
	}
	if o.status != "" {
		// A message can quote a file name, whose line breaks must not become keys.
		text.WriteString("status:" + o.status + "\nmessage:" + term.Escape(o.message) + "\n")
	}
	return text.String()
}

// openMeta returns nil if no meta file is wanted.
func openMeta(name string) (*os.File, error) {
	switch name {
	case "":
		return nil, nil
	case "-":
		return os.Stdout, nil
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, fmt.Errorf("--meta: %w", err)
	}
	return f, nil
}

// save writes and closes the meta file.
func (o *outcome) save(meta *os.File) error {
	if meta == nil {
		return nil
	}
	_, err := meta.WriteString(o.text())
	if err = errors.Join(err, meta.Close()); err != nil {
		return fmt.Errorf("--meta: %w", err)
	}
	return nil
}

func formatSeconds(d api.Duration) string {
	ms := time.Duration(d).Milliseconds()
	return fmt.Sprintf("%d.%03d", ms/1000, ms%1000)
}

// execReason finds the error in `cannot execute "name": error (advice)`, and words
// it as strerror(3) does.
func execReason(message string) string {
	i := strings.LastIndex(message, `": `)
	if i < 0 {
		return message
	}
	reason, _, _ := strings.Cut(message[i+3:], " (")
	if reason == "" {
		return message
	}
	return strings.ToUpper(reason[:1]) + reason[1:]
}
