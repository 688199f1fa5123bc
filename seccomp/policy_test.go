package seccomp

import (
	"math"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/seccomp/filter"
)

// high is a bit that the kernel ignores in an int argument.
const high = 1 << 32

func TestRuntimesMayAskAboutTheirVectors(t *testing.T) {
	for _, name := range []string{Strict, Default, Compile} {
		in := interpret(t, builtin(t, name))
		for _, option := range []uint64{unix.PR_SVE_GET_VL, unix.PR_SVE_SET_VL, unix.PR_SME_GET_VL} {
			in.expect(allow, unix.SYS_PRCTL, option)
		}
		in.expect(fail(unix.EINVAL), unix.SYS_PRCTL, unix.PR_SET_SPECULATION_CTRL)
	}
}

func TestBaselineHoldsUnderEveryPolicy(t *testing.T) {
	for name, f := range map[string]*Filter{
		Strict: builtin(t, Strict), Default: builtin(t, Default), Compile: builtin(t, Compile),
		"docker": dockerProfile(t), "allow all": profile(t, `{"defaultAction":"SCMP_ACT_ALLOW"}`),
	} {
		t.Run(name, func(t *testing.T) {
			in := interpret(t, f)
			for _, nr := range []uint32{unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_MOUNT, unix.SYS_FSOPEN,
				unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
				unix.SYS_KEXEC_LOAD, unix.SYS_INIT_MODULE, unix.SYS_REBOOT, unix.SYS_CHROOT, unix.SYS_PIVOT_ROOT,
				unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_CLOCK_SETTIME, x32Bit, filter.X32Bit | unix.SYS_WRITE} {
				in.expect(forbid, nr)
			}
			for _, nr := range []uint32{unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY,
				unix.SYS_INOTIFY_INIT1, unix.SYS_SECCOMP, unix.SYS_OPEN_TREE_ATTR, 9999, math.MaxUint32} {
				in.expect(unknown, nr)
			}
			for _, nr := range []uint32{unix.SYS_EXECVE, unix.SYS_EXIT_GROUP, unix.SYS_CLOCK_GETTIME, unix.SYS_RSEQ} {
				in.expect(allow, nr)
			}
			for _, flag := range []uint64{unix.CLONE_NEWUSER, unix.CLONE_NEWNS, unix.CLONE_NEWNET, unix.CLONE_NEWPID,
				unix.CLONE_NEWIPC, unix.CLONE_NEWUTS, unix.CLONE_NEWCGROUP} {
				in.expect(forbid, unix.SYS_CLONE, flag|unix.CLONE_THREAD)
			}
			in.expect(fail(unix.EPERM), unix.SYS_SCHED_SETAFFINITY)
			in.expect(allow, unix.SYS_MMAP, 0, 4096, 0, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
			in.expect(fail(unix.ENOMEM), unix.SYS_MMAP, 0, 4096, 0, unix.MAP_PRIVATE|unix.MAP_HUGETLB)
			in.expect(fail(unix.EINVAL), unix.SYS_MEMFD_CREATE, 8, unix.MFD_HUGETLB)
			in.expect(fail(unix.ENOMEM), unix.SYS_SHMGET, 0, 4096, shmHugeTLB|0o600)
			for _, h := range []uint64{0, high} {
				in.expect(forbid, unix.SYS_SOCKET, h|unix.AF_VSOCK)
				in.expect(forbid, unix.SYS_SOCKET, h|unix.AF_PACKET)
				in.expect(fail(unix.EAFNOSUPPORT), unix.SYS_SOCKETPAIR, h|unix.AF_TIPC)
				in.expect(fail(unix.EINVAL), unix.SYS_PRCTL, h|unix.PR_SET_SECCOMP)
				in.expect(fail(unix.EINVAL), unix.SYS_FCNTL, 0, h|unix.F_SETLEASE)
				in.expect(fail(unix.EINVAL), unix.SYS_FCNTL, 0, h|unix.F_NOTIFY)
				in.expect(pretend, unix.SYS_SETRLIMIT, h|unix.RLIMIT_CORE, 8)
				in.expect(pretend, unix.SYS_PRLIMIT64, 0, h|unix.RLIMIT_CORE, 8)
			}
			in.expect(pretend, unix.SYS_PRLIMIT64, 0, unix.RLIMIT_CORE, high) // a pointer whose lower half is 0
			in.expect(allow, unix.SYS_PRLIMIT64, 0, unix.RLIMIT_CORE, 0, 8)
			in.expect(allow, unix.SYS_PRLIMIT64, 0, unix.RLIMIT_STACK, 8)
			for _, arch := range []uint32{unix.AUDIT_ARCH_I386, unix.AUDIT_ARCH_ARM} {
				if got := in.raw(arch, unix.SYS_READ); got != forbid {
					t.Errorf("architecture %#x: got %#x", arch, got)
				}
			}
		})
	}
}

func TestBuiltinPoliciesDifferWhereDocumented(t *testing.T) {
	eperm, einval, noFamily := fail(unix.EPERM), fail(unix.EINVAL), fail(unix.EAFNOSUPPORT)
	all := func(a action) [3]action { return [3]action{a, a, a} }
	cases := []struct {
		nr   uint32
		args []uint64
		want [3]action
	}{
		{unix.SYS_CLONE, []uint64{unix.CLONE_VM | unix.CLONE_THREAD}, all(allow)},
		{unix.SYS_CLONE, []uint64{uint64(unix.SIGCHLD)}, [3]action{eperm, allow, allow}},
		{unix.SYS_SOCKET, []uint64{unix.AF_INET}, [3]action{forbid, noFamily, noFamily}},
		{unix.SYS_SOCKET, []uint64{high | unix.AF_INET6}, [3]action{forbid, noFamily, noFamily}},
		{unix.SYS_SOCKET, []uint64{unix.AF_UNIX}, all(noFamily)},
		{unix.SYS_SOCKET, []uint64{unix.AF_NETLINK}, all(noFamily)},
		{unix.SYS_SOCKETPAIR, []uint64{unix.AF_UNIX}, all(allow)},
		{unix.SYS_BIND, nil, all(fail(unix.EACCES))},
		{unix.SYS_FLOCK, nil, [3]action{pretend, pretend, allow}},
		{unix.SYS_FCNTL, []uint64{0, high | unix.F_SETLK}, [3]action{pretend, pretend, allow}},
		{unix.SYS_FCNTL, []uint64{0, unix.F_OFD_SETLKW}, [3]action{pretend, pretend, allow}},
		{unix.SYS_FCNTL, []uint64{0, unix.F_GETLK}, [3]action{einval, einval, allow}},
		{unix.SYS_FCNTL, []uint64{0, unix.F_SETFL}, all(allow)},
		{unix.SYS_IOCTL, []uint64{0, unix.TCGETS}, all(allow)},
		{unix.SYS_IOCTL, []uint64{0, high | unix.TIOCSTI}, all(fail(unix.ENOTTY))},
		{unix.SYS_SHMGET, nil, [3]action{unknown, watch, watch}},
		{unix.SYS_SCHED_SETSCHEDULER, []uint64{0, unix.SCHED_FIFO}, all(eperm)},
		{unix.SYS_MBIND, nil, all(unknown)},
		{unix.SYS_SYNC, nil, all(pretend)},
	}
	for i, name := range []string{Strict, Default, Compile} {
		t.Run(name, func(t *testing.T) {
			f := builtin(t, name)
			in := interpret(t, f)
			for _, c := range cases {
				in.expect(c.want[i], c.nr, c.args...)
			}
			if f.UsesNetwork() {
				t.Error("the policy can leave state in its network namespace")
			}
			if n := len(f.BPF()) / 8; n > 256 {
				t.Errorf("%d instructions: every run pays for each", n)
			}
		})
	}
}

func TestDescribeNamesCallsAndForeignABIs(t *testing.T) {
	native, _ := nativeArch()
	for _, c := range []struct {
		arch uint32
		nr   int32
		want string
	}{
		{native, unix.SYS_PTRACE, "ptrace"},
		{native, 9999, "unknown system call 9999"},
		{native, -101, "unknown system call -101"},
		{unix.AUDIT_ARCH_I386, 4, "write (foreign ABI i386)"},
		{unix.AUDIT_ARCH_X86_64, x32Bit | 1, "write (foreign ABI x32)"},
		{7, 1, "unknown system call 1 (foreign ABI 0x7)"},
	} {
		if got := Describe(c.arch, c.nr); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestMeteredLacksOnlyFallocate(t *testing.T) {
	for networked, socket := range map[bool]action{false: fail(unix.EAFNOSUPPORT), true: allow} {
		f, err := Metered(networked)
		if err != nil || f.UsesNetwork() != networked {
			t.Fatalf("Metered(%v): %v, or it is wrong about its network", networked, err)
		}
		in := interpret(t, f)
		in.expect(fail(unix.EOPNOTSUPP), unix.SYS_FALLOCATE)
		in.expect(socket, unix.SYS_SOCKET, unix.AF_INET)
		in.expect(allow, unix.SYS_FLOCK)
		in.expect(forbid, unix.SYS_MOUNT)
	}
}

func TestNetworkedOpensInternetSocketsAlone(t *testing.T) {
	f, err := Networked()
	if err != nil || !f.UsesNetwork() {
		t.Fatalf("Networked: %v, or it claims to use no network", err)
	}
	in := interpret(t, f)
	in.expect(allow, unix.SYS_SOCKET, unix.AF_INET6)
	in.expect(allow, unix.SYS_CONNECT)
	in.expect(fail(unix.EAFNOSUPPORT), unix.SYS_SOCKET, unix.AF_UNIX)
	in.expect(fail(unix.EAFNOSUPPORT), unix.SYS_SOCKET, unix.AF_NETLINK)
	in.expect(forbid, unix.SYS_SOCKET, unix.AF_PACKET)
	in.expect(allow, unix.SYS_SOCKETPAIR, unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC)
	in.expect(fail(unix.EACCES), unix.SYS_SOCKETPAIR, unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC)
	if _, err := Builtin("networked"); err == nil {
		t.Error("the policy can be named")
	}
}
