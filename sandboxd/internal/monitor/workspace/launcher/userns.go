package launcher

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// newUserNamespace returns a user namespace that belongs to the UID owner. The kernel
// charges the owner for a namespace's file watches, signals and the like, so one of
// root's could use up what the host's own services may have.
func newUserNamespace(owner uint32, ids []syscall.SysProcIDMap) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	done := make(chan result)
	go func() {
		// Never unlocked, so that the thread's identity ends with it.
		runtime.LockOSThread()
		file, err := cloneAs(owner, ids)
		done <- result{file, err}
	}()
	r := <-done
	if r.err != nil {
		return nil, fmt.Errorf("make a user namespace (is user.max_user_namespaces 0?): %w", r.err)
	}
	return r.file, nil
}

func cloneAs(owner uint32, ids []syscall.SysProcIDMap) (*os.File, error) {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return nil, os.NewSyscallError("capget", err)
	}
	// The raw call changes this thread alone. It clears the effective capabilities.
	const unchanged = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, unchanged, uintptr(owner), unchanged); errno != 0 {
		return nil, os.NewSyscallError("setresuid", errno)
	}
	if err := unix.Capset(&header, &held[0]); err != nil {
		return nil, os.NewSyscallError("capset", err)
	}
	// Being traced, the child stops at its exec and runs nothing.
	pid, err := syscall.ForkExec("/proc/self/exe", []string{launcherName}, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true, Ptrace: true,
	}})
	if err != nil {
		return nil, err
	}
	file, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", pid))
	return file, errors.Join(err, killChild(pid))
}

func killChild(pid int) error {
	if err := unix.Kill(pid, unix.SIGKILL); err != nil {
		return os.NewSyscallError("kill", err)
	}
	for {
		var status unix.WaitStatus
		if _, err := unix.Wait4(pid, &status, 0, nil); err != unix.EINTR && (err != nil || !status.Stopped()) {
			return os.NewSyscallError("wait", err)
		}
	}
}
