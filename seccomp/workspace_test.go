package seccomp

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestWorkspaceKeepsTheBaselineButForDebuggersAndWatches(t *testing.T) {
	f, err := Workspace()
	if err != nil {
		t.Fatal(err)
	}
	in := interpret(t, f)
	for _, nr := range []uint32{unix.SYS_MOUNT, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_CHROOT, unix.SYS_BPF,
		unix.SYS_PIDFD_GETFD, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_SCHED_SETAFFINITY, x32Bit | unix.SYS_WRITE} {
		in.expect(fail(unix.EPERM), nr)
	}
	in.expect(fail(unix.EPERM), unix.SYS_CLONE, unix.CLONE_NEWUSER)
	in.expect(unknown, unix.SYS_IO_URING_SETUP)
	in.expect(allow, unix.SYS_INOTIFY_INIT1)
	for _, h := range []uint64{0, high} {
		in.expect(allow, unix.SYS_PTRACE, h|unix.PTRACE_SETOPTIONS, 1, 0, unix.PTRACE_O_TRACESYSGOOD)
		in.expect(fail(unix.EPERM), unix.SYS_PTRACE, h|unix.PTRACE_SETOPTIONS, 1, 0, unix.PTRACE_O_SUSPEND_SECCOMP)
		in.expect(fail(unix.EPERM), unix.SYS_PTRACE, h|unix.PTRACE_SEIZE, 1, 0, unix.PTRACE_O_SUSPEND_SECCOMP)
		in.expect(allow, unix.SYS_IOCTL, 0, h|unix.TIOCSPGRP)
		in.expect(fail(unix.ENOTTY), unix.SYS_IOCTL, 0, h|unix.TIOCSTI)
		in.expect(fail(unix.ENOTTY), unix.SYS_IOCTL, 0, h|unix.TIOCSETD)
		in.expect(allow, unix.SYS_SOCKET, h|unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_ROUTE)
		in.expect(fail(unix.EAFNOSUPPORT), unix.SYS_SOCKET, h|unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_NETFILTER)
		in.expect(fail(unix.EAFNOSUPPORT), unix.SYS_SOCKET, h|unix.AF_VSOCK)
	}
}

func TestUnsupervisedChangesOnlyWhatWasForbidden(t *testing.T) {
	f := builtin(t, Strict)
	changed, original := interpret(t, f.Unsupervised()), interpret(t, f)
	arch, _ := nativeArch()
	for nr := range uint32(500) {
		want := original.raw(arch, nr)
		if want == forbid {
			want = fail(unix.EPERM)
		}
		changed.expect(want, nr)
	}
	original.expect(forbid, unix.SYS_MOUNT)
}
