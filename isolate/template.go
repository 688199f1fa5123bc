package isolate

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"github.com/opencontainers/runc/libcontainer/exeseal"
	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
)

// template is the process that clones inits; see template.c. It is started on
// first use, and again if it has died.
type template struct {
	// lease is inherited by every init, so that the UIDs of a daemon that was
	// killed stay taken until its last box is gone.
	lease *os.File

	mu      sync.Mutex
	process *exec.Cmd
	control channel
}

// request asks for a box.
func (t *template) request(message []byte, fds ...int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.process != nil {
		err := t.control.send(message, fds...)
		if !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.ECONNRESET) {
			return err
		}
		t.stop()
	}
	if err := t.start(); err != nil {
		return fmt.Errorf("start the box template: %w", err)
	}
	return t.control.send(message, fds...)
}

func (t *template) start() error {
	// Every init maps this binary. A sealed copy cannot be written to, even by a
	// program that somehow reaches /proc/1/exe.
	binary, err := exeseal.CloneSelfExe(os.TempDir())
	if err != nil {
		return fmt.Errorf("seal the executable: %w", err)
	}
	defer func() { _ = binary.Close() }()
	ours, fd, err := newChannel()
	if err != nil {
		return err
	}
	theirs := os.NewFile(uintptr(fd), "template control")
	files := []*os.File{theirs, t.lease, binary}
	process := &exec.Cmd{
		Path:       "/proc/self/fd/" + strconv.Itoa(2+len(files)),
		Args:       []string{"sandboxd-box"},
		Env:        []string{templateEnv + "=" + rootfs.Hostname},
		ExtraFiles: files,
		// Out of reach of the terminal's signals.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = process.Start()
	_ = theirs.Close()
	if err != nil {
		closeAll(int(ours))
		return err
	}
	t.process, t.control = process, ours
	if _, _, err := ours.receive(0); err != nil {
		t.stop()
		return err
	}
	return nil
}

func (t *template) stop() {
	closeAll(int(t.control))
	_ = t.process.Wait() // it exits on EOF; how it ended changes nothing
	t.process = nil
}

func (t *template) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.process != nil {
		t.stop()
	}
}
