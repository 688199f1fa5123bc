//go:build fleet

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// host is a daemon and its worker.
type host struct {
	name, dir, url string
	daemon         *private.Daemon
	worker         *exec.Cmd
	// cgroups are those of every daemon that the host has had.
	cgroups []string
}

func startHost(t *testing.T, dir, name, url string) *host {
	h := &host{name: name, dir: filepath.Join(dir, name), url: url}
	must(t, os.MkdirAll(filepath.Join(h.dir, "worker"), 0o755))
	t.Cleanup(func() { h.remove(t) })
	h.startDaemon(t)
	h.startWorker(t)
	return h
}

var cgroupTree = regexp.MustCompile(`^/sys/fs/cgroup/(.*/)?sandboxd-[0-9a-f]{16}$`)

func (h *host) startDaemon(t *testing.T) {
	var err error
	h.daemon, err = privatetest.Start(context.WithoutCancel(t.Context()), private.Options{Dir: h.dir})
	must(t, err)
	// A daemon keeps its cgroups open, to lock them.
	links, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", h.daemon.PID()))
	must(t, err)
	known := len(h.cgroups)
	for _, link := range links {
		if target, _ := os.Readlink(link); cgroupTree.MatchString(target) {
			h.cgroups = append(h.cgroups, target)
		}
	}
	if len(h.cgroups) == known {
		t.Fatalf("found no cgroup of the daemon of %s", h.name)
	}
}

func (h *host) startWorker(t *testing.T) {
	binary, err := privatetest.Binary("sandboxctl")
	must(t, err)
	log, err := os.OpenFile(filepath.Join(h.dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	defer func() { _ = log.Close() }()
	worker := exec.Command(binary, "worker", "--socket", h.daemon.Socket(), "--nats", h.url, "--name", h.name)
	worker.Dir = filepath.Join(h.dir, "worker")
	worker.Env = []string{"HOME=" + worker.Dir, "TMPDIR=" + worker.Dir}
	worker.Stdout, worker.Stderr, worker.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, worker.Start())
	h.worker = worker
}

// endWorker returns how the worker exited.
func (h *host) endWorker(signal os.Signal) error {
	worker := h.worker
	h.worker = nil
	defer time.AfterFunc(patience, func() { _ = worker.Process.Kill() }).Stop()
	return errors.Join(worker.Process.Signal(signal), worker.Wait())
}

func (h *host) killWorker() { _ = h.endWorker(syscall.SIGKILL) }

func (h *host) killDaemon(t *testing.T) {
	must(t, h.daemon.Kill())
	h.daemon = nil
}

// remove requires that the host stops cleanly and leaves nothing.
func (h *host) remove(t *testing.T) {
	if t.Failed() {
		log, _ := os.ReadFile(filepath.Join(h.dir, "log"))
		t.Logf("the worker of %s said:\n%s", h.name, log)
		if h.worker != nil {
			h.killWorker()
		}
	}
	if h.worker != nil {
		if err := h.endWorker(syscall.SIGTERM); err != nil {
			t.Errorf("stop the worker of %s: %v", h.name, err)
		}
	}
	if h.daemon == nil {
		h.startDaemon(t) // It sweeps up after the one that was killed.
	}
	must(t, h.daemon.Stop())
	if files, err := os.ReadDir(filepath.Join(h.dir, "worker")); err != nil || len(files) > 0 {
		t.Errorf("the worker of %s left the files %v (%v)", h.name, files, err)
	}
	// Another test's daemon may be the one that is sweeping. A cgroup that is gone has no processes.
	eventually(t, "the cgroups of "+h.name+" are gone", func() bool {
		return !slices.ContainsFunc(h.cgroups, func(dir string) bool {
			_, err := os.Stat(dir)
			return !errors.Is(err, fs.ErrNotExist)
		})
	})
}

// freeze stops a process until thaw is called, or the test ends.
func freeze(t *testing.T, pid int) (thaw func()) {
	process, err := os.FindProcess(pid)
	must(t, err)
	must(t, process.Signal(syscall.SIGSTOP))
	thaw = func() { _ = process.Signal(syscall.SIGCONT) }
	t.Cleanup(thaw)
	return thaw
}
