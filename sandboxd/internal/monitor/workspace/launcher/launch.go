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
	if o.Blank != nil {
		err = mkfs(o.Blank, o.Options)
	} else {
		r.Launched, err = launch(o.Plan, o.Files)
	}
	if err != nil {
		r = reply{Failure: err.Error()}
		errors.As(err, &r.Errno)
	}
	return wire.Write(conn, r)
}

// launch leaves its files open, since the process is about to end.
func launch(plan Plan, files Files) (l Launched, err error) {
	unix.Umask(0)
	// What matters, libcontainer also returns.
	logrus.SetOutput(io.Discard)
	libraryPath, err := stage()
	if err == nil && plan.CgroupDir != "" {
		err = showCgroup(plan.CgroupDir)
	}
	if err == nil {
		l.Private, err = mountRoot(plan.Root, files)
	}
	if err != nil {
		return l, err
	}
	// The PID can be trusted, because init is our child and we do not reap it.
	pid, err := runInit(plan, files.Control, libraryPath)
	if err != nil {
		return l, err
	}
	for _, cgroup := range files.Keeper {
		if _, err := fmt.Fprint(cgroup, pid); err != nil {
			return l, err
		}
	}
	// libcontainer has reset the affinity. Init forks nothing before it is asked to.
	if err := unix.SchedSetaffinity(pid, new(cpuSet(plan.CPUs))); err != nil {
		return l, os.NewSyscallError("sched_setaffinity", err)
	}
	l.Init, err = os.Open(fmt.Sprint("/proc/", pid))
	return l, err
}

func mountRoot(plan overlay.Plan, files Files) (_ *overlay.Private, err error) {
	c := overlay.Config{Plan: plan, Scratch: scratchDir, Target: outerRoot + InitRoot, Layers: files.Layers, Host: files.Host}
	if plan.MapsOwners {
		if c.DiskOwners, err = newUserNamespace(0, plan.IDs.DiskMap()); err == nil && c.Host != nil {
			c.HostOwners, err = newUserNamespace(0, plan.IDs.SystemMap())
		}
	}
	if err != nil {
		return nil, err
	}
	return overlay.Mount(c)
}

func runInit(plan Plan, control *os.File, libraryPath []string) (pid int, err error) {
	users, err := newUserNamespace(plan.Root.IDs.Host(0), plan.Root.IDs.Map())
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
