package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/opencontainers/runc/libcontainer"
	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/overlay"
)

func launcherMain() error {
	conn, err := wire.Open(os.NewFile(socketFD, "daemon"))
	if err != nil {
		return err
	}
	o, err := wire.Read[order](conn)
	if err != nil {
		return fmt.Errorf("read the plan: %w", err)
	}
	var r reply
	if r.Handles, err = launch(o.Plan, o.Files); err != nil {
		r = reply{Failure: err.Error()}
		errors.As(err, &r.Errno)
	}
	return wire.Write(conn, r)
}

// launch leaves its files open, since the process is about to end.
func launch(plan Plan, files Files) (Handles, error) {
	unix.Umask(0)
	// libcontainer warns that it has no cgroup. What matters, it also returns.
	logrus.SetOutput(io.Discard)
	libraryPath, err := stage()
	if err != nil {
		return Handles{}, err
	}
	owners, err := newUserNamespace(plan.IDs.Host(0), plan.IDs.SystemMap())
	if err != nil {
		return Handles{}, err
	}
	if err := overlay.Mount(overlay.Config{
		Scratch: scratchDir, Target: outerRoot + InitRoot,
		Lower: files.Lower, Store: files.Store, From: files.From, FromIDs: plan.FromIDs, IDs: plan.IDs,
		Owners: owners, Superuser: plan.Superuser, OfHost: plan.OfHost, Inodes: plan.Inodes,
	}); err != nil {
		return Handles{}, err
	}
	pid, err := runInit(plan, files.Control, libraryPath)
	if err != nil {
		return Handles{}, err
	}
	// libcontainer has reset the affinity. Init forks nothing before it is asked to.
	if err := pin(pid, plan.CPUs); err != nil {
		return Handles{}, err
	}
	return openHandles(pid)
}

func runInit(plan Plan, control *os.File, libraryPath []string) (pid int, err error) {
	users, err := newUserNamespace(plan.IDs.Host(0), plan.IDs.Map())
	if err != nil {
		return 0, err
	}
	defer helper.CloseAll(users)
	if err := limitSelf(); err != nil {
		return 0, err
	}
	config := newConfig(plan, fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), users.Fd()))
	container, err := libcontainer.Create(stateDir, "workspace", config)
	if err != nil {
		return 0, fmt.Errorf("create the container: %w", err)
	}
	binary, err := os.Open("/proc/self/exe")
	if err != nil {
		return 0, err
	}
	// The link gives init its name.
	if err := os.Symlink("/proc/self/fd/3", outerRoot+"/init"); err != nil {
		return 0, err
	}
	process := &libcontainer.Process{
		Init: true, Args: []string{"/init"}, Cwd: "/", ExtraFiles: []*os.File{binary},
		Env:   []string{InitEnv + "=" + InitRoot, "LD_LIBRARY_PATH=" + strings.Join(libraryPath, ":"), "HOME=/", oneThread},
		Stdin: control, Stdout: control, Stderr: control,
	}
	if err := container.Run(process); err != nil {
		return 0, err
	}
	return process.Pid()
}

// openHandles can trust the PID, because init is our child and we do not reap it.
func openHandles(pid int) (h Handles, err error) {
	if h.Network, err = os.Open(fmt.Sprintf("/proc/%d/ns/net", pid)); err != nil {
		return h, err
	}
	// This is the same mount whether or not init has changed its root yet.
	h.Terminals, err = os.OpenFile(fmt.Sprintf("/proc/%d/root/dev/pts", pid), unix.O_PATH|unix.O_DIRECTORY, 0)
	return h, err
}
