package monitor

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// child is the daemon's own binary, started again without root. Its standard output is its socket.
type child struct {
	*exec.Cmd
	socket *net.UnixConn
	ended  chan error
}

// startChild leaves the child no way to gain a capability beyond those given. It begins on
// cpus, unless that is nil.
func startChild(name string, args []string, stdin *os.File, cpus *unix.CPUSet, capabilities ...uintptr) (*child, error) {
	ours, theirs, err := wire.Pair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer helper.CloseAll(theirs)
	c := &child{socket: ours, ended: make(chan error, 1), Cmd: &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{name}, args...), Env: childEnv(), Stdout: theirs, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{
			Credential: &syscall.Credential{Uid: protocol.ServerID, Gid: protocol.ServerID}, AmbientCaps: capabilities,
			// In a session of its own it cannot reach the operator's terminal, nor that terminal's signals it.
			Setsid: true, Pdeathsig: unix.SIGKILL,
		},
	}}
	if stdin != nil {
		c.Stdin = stdin
	}
	if info, err := os.Stat(c.Path); err == nil && info.Mode()&0o005 != 0o005 {
		// Only root may execute this file, so the child gets a copy.
		binary, err := helper.SealedSelf()
		if err != nil {
			return nil, errors.Join(err, c.socket.Close())
		}
		defer helper.CloseAll(binary)
		c.Path = fmt.Sprintf("/proc/self/fd/%d", binary.Fd())
	}
	started := make(chan error)
	go func() {
		// The thread is never unlocked, so what it gives up ends with it. It waits for the
		// child, because Pdeathsig comes when this thread ends.
		runtime.LockOSThread()
		err := limitThread(cpus, capabilities)
		if err == nil {
			err = c.Start()
		}
		if started <- err; err == nil {
			c.ended <- c.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(fmt.Errorf("start %s as UID %d: %w", name, protocol.ServerID, err), c.socket.Close())
	}
	return c, nil
}

// childEnv keeps what sets up the runtime, the time zone and the log. The rest may hold root's secrets.
func childEnv() []string {
	env := []string{}
	for name := range strings.FieldsSeq("GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GORACE GOTRACEBACK JOURNAL_STREAM LD_LIBRARY_PATH TZ") {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func limitThread(cpus *unix.CPUSet, keep []uintptr) error {
	if cpus != nil {
		if err := unix.SchedSetaffinity(0, cpus); err != nil {
			return os.NewSyscallError("sched_setaffinity", err)
		}
	}
	// Go's runtime polls every 20 microseconds while it has work, and each wake-up takes the
	// CPU from a box. The children time nothing finely, so the kernel may merge their timers.
	if err := unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	for capability := uintptr(0); ; capability++ {
		if slices.Contains(keep, capability) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err == unix.EINVAL {
			return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		} else if err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
}

// load has the loader read the configuration. It may read any file, as the operator's may be
// private, but it can write none and hears from nobody. It runs on the CPUs that the daemon
// began with, which are what it shares out.
func (s *service) load() (protocol.Plan, error) {
	loader, err := startChild(protocol.LoaderName, s.args, os.Stdin, &s.cpus, unix.CAP_DAC_READ_SEARCH)
	if err != nil {
		return protocol.Plan{}, err
	}
	plan, err := wire.Read[protocol.Plan](loader.socket)
	if err = errors.Join(err, loader.socket.Close(), <-loader.ended); err != nil {
		return plan, fmt.Errorf("read the configuration: %w", err)
	} else if plan.Failure != "" {
		return plan, errors.New(plan.Failure)
	}
	return plan, nil
}
