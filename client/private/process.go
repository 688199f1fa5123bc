//go:build linux

package private

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	// tailBytes is how much of the daemon's output an error quotes.
	tailBytes = 4 << 10
	// drainTimeout bounds the wait for descendants that hold the daemon's output open.
	drainTimeout = 2 * time.Second
)

// process is the daemon as a child of this program.
type process struct {
	cmd *exec.Cmd
	// done is closed once the daemon is reaped and its output read. Only then
	// may tail and cmd.ProcessState be used.
	done chan struct{}
	tail []byte
}

func findBinary() (string, error) {
	var candidates []string
	if self, err := os.Executable(); err == nil {
		candidates = append(candidates, filepath.Join(filepath.Dir(self), "sandboxd"))
	}
	candidates = append(candidates, "sandboxd", "/usr/local/sbin/sandboxd", "/usr/sbin/sandboxd", "/sbin/sandboxd")
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New("sandboxd is not beside this program, in PATH or in an sbin folder: install it, or run make build")
}

func spawn(binary string, args []string, log io.Writer) (*process, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.Close() }()
	p := &process{cmd: exec.Command(binary, args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = w, w
	// Its own session keeps the terminal's Ctrl-C away from the daemon.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	started := make(chan error)
	go p.supervise(r, log, started)
	return p, <-started
}

func (p *process) supervise(output *os.File, log io.Writer, started chan<- error) {
	// Pdeathsig fires when the thread that forked ends, so hold on to it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	defer func() { _ = output.Close() }()

	err := p.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		p.drain(output, log)
	}()
	_ = p.cmd.Wait() // ProcessState has the outcome
	_ = output.SetReadDeadline(time.Now().Add(drainTimeout))
	<-drained
}

// drain reads on even if log fails, or the daemon would block on a full pipe.
func (p *process) drain(output io.Reader, log io.Writer) {
	buf := make([]byte, 32<<10)
	for {
		n, err := output.Read(buf)
		if log != nil && n > 0 {
			_, _ = log.Write(buf[:n])
		}
		p.tail = append(p.tail, buf[:n]...)
		p.tail = p.tail[max(0, len(p.tail)-tailBytes):]
		if err != nil {
			return
		}
	}
}

// kill ignores the only possible error: that the daemon has already ended.
func (p *process) kill() { _ = p.cmd.Process.Kill() }

// end sends sig and waits for the daemon. It fails if the daemon ends in
// another way than sig asks for.
func (p *process) end(sig syscall.Signal, patience time.Duration) error {
	_ = p.cmd.Process.Signal(sig)
	select {
	case <-p.done:
	case <-time.After(patience):
		p.kill()
		<-p.done
		return fmt.Errorf("%s was killed because it did not exit within %v", p.cmd.Path, patience)
	}
	state := p.cmd.ProcessState
	if state == nil {
		return fmt.Errorf("%s was reaped by somebody else", p.cmd.Path)
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	if state.Success() || (sig == syscall.SIGKILL && status.Signal() == sig) {
		return nil
	}
	return fmt.Errorf("%s: %v", p.cmd.Path, state)
}

// explain adds the end of an exited daemon's output to err.
func (p *process) explain(err error) error {
	tail := bytes.TrimSpace(p.tail)
	if err == nil || len(tail) == 0 {
		return err
	}
	return fmt.Errorf("%w; it said:\n%s", err, tail)
}
