package launcher

import (
	"errors"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

const (
	// socketFD is where the spawner and a launcher find their socket.
	socketFD = 3
	// oneThread keeps the runtime from starting threads that count as processes.
	oneThread = "GOMAXPROCS=1"
)

// spawnerMain ends when the daemon has closed its socket and no descendant is left.
func spawnerMain() error {
	// Children inherit the affinity and the scheduling policy of the thread that forks.
	runtime.LockOSThread()
	nameSelf()
	conn, err := wire.Open(os.NewFile(socketFD, "daemon"))
	if err != nil {
		return err
	}
	var own unix.CPUSet
	if err := errors.Join(
		unix.SchedGetaffinity(0, &own),
		unix.CloseRange(socketFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC),
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		// Waking up to make a workspace must not push a timed run off its core.
		unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_BATCH}, 0),
	); err != nil {
		return err
	}
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	requests := make(chan spawn)
	go receiveRequests(conn, requests)

	sockets := map[int]*os.File{} // by the launcher's PID
	for {
		select {
		case r, open := <-requests:
			if !open {
				requests = nil
			} else if pid, err := forkLauncher(r, own); err == nil {
				sockets[pid] = r.Socket
			} else {
				_ = wire.Write(r.Socket, reply{Failure: "start a launcher: " + err.Error()}) // Or the daemon is gone.
				helper.CloseAll(r.Socket)
			}
		case <-deaths:
		}
		if childless := reap(sockets); childless && requests == nil {
			return nil
		}
	}
}

// nameSelf replaces the descriptor's number by which the process was executed.
func nameSelf() { _ = os.WriteFile("/proc/self/comm", []byte(os.Args[0]), 0) }

func receiveRequests(conn *net.UnixConn, requests chan<- spawn) {
	defer close(requests)
	for {
		// A message that cannot be received loses its socket, so that its sender hears of it.
		if r, err := wire.Read[spawn](conn); err == io.EOF {
			return
		} else if err == nil {
			requests <- r
		}
	}
}

func forkLauncher(r spawn, cpus unix.CPUSet) (pid int, err error) {
	if len(r.CPUs) > 0 {
		cpus = cpuSet(r.CPUs)
	}
	if err := unix.SchedSetaffinity(0, &cpus); err != nil {
		return 0, os.NewSyscallError("sched_setaffinity", err)
	}
	return syscall.ForkExec("/proc/self/exe", []string{launcherName}, &syscall.ProcAttr{
		Env:   []string{oneThread},
		Files: []uintptr{0, 1, 2, r.Socket.Fd()},
		// Go also makes every mount of the new namespace private.
		Sys: &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS},
	})
}

func cpuSet(cpus []int) (set unix.CPUSet) {
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return set
}

// reap collects the children that have ended, and reports whether none is left.
func reap(sockets map[int]*os.File) bool {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if pid <= 0 && err != unix.EINTR {
			return err == unix.ECHILD
		}
		helper.CloseAll(sockets[pid])
		delete(sockets, pid)
	}
}
