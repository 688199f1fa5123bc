package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

const namespaceFlags = unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP | unix.CLONE_NEWUTS |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET

// baseline comes before the rules of every policy, an operator's included,
// because a box's promises rest on it.
func baseline() []rule { return slices.Concat(dangerous(), probes(), startUp(), blockingOutput()) }

// blockingOutput keeps standard output and standard error blocking. A program that
// finds a non-blocking pipe full may exit with its output unwritten, as Node does.
func blockingOutput() []rule {
	output := intIs(0, 1, 2)
	return []rule{
		{calls: "ioctl", when: when(output, intIs(1, ioctlFIONBIO)), then: pretend},
		{calls: "fcntl", when: when(output, intIs(1, unix.F_SETFL), anySet(2, unix.O_NONBLOCK)), then: pretend},
	}
}

// startUp lists what a box's process calls between loading the filter and exec:
// it waits for its request, then takes its UID. Without capabilities a program
// can only set the ids that it has.
func startUp() []rule { return []rule{{calls: "futex setresuid setresgid", then: allow}} }

// dangerous lists calls that no solution or toolchain makes by accident.
func dangerous() []rule {
	return []rule{
		// Reach into another process.
		{calls: "ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp", then: forbid},
		// A user namespace grants capabilities, and with them much of the kernel.
		{calls: "unshare setns", then: forbid},
		{calls: "clone", when: when(anySet(0, namespaceFlags)), then: forbid},
		// Change or step around the box's view of the file system.
		{calls: `mount umount2 mount_setattr move_mount open_tree fsopen fsconfig fsmount fspick
			chroot pivot_root open_by_handle_at`, then: forbid},
		// The usual tools of kernel exploits and side channels.
		{calls: "bpf perf_event_open userfaultfd modify_ldt", then: forbid},
		// Administer the host.
		{calls: `kexec_load kexec_file_load init_module finit_module delete_module reboot
			swapon swapoff acct quotactl syslog vhangup iopl ioperm
			settimeofday clock_settime sethostname setdomainname`, then: forbid},
		// Vsock ignores network namespaces, and rare families load rarely
		// audited modules. The four exempted are those that libc probes.
		{calls: "socket", then: forbid,
			when: when(not(intIs(0, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)))},
	}
}

// probes lists calls that honest programs try and can do without.
func probes() []rule {
	return []rule{
		// The flags are in memory, which a filter cannot read. Libc falls back to clone.
		{calls: "clone3", then: unknown},
		// Operations on a ring bypass the filter. Libuv falls back to threads.
		{calls: "io_uring_setup io_uring_enter io_uring_register", then: unknown},
		// Keyrings belong to the UID, so they would outlive the box.
		{calls: "add_key request_key keyctl", then: unknown},
		// A watch on a shared file sees other boxes use it.
		{calls: "inotify_init inotify_init1 inotify_add_watch fanotify_init fanotify_mark", then: unknown},
		{calls: "fcntl", when: when(intIs(1, unix.F_NOTIFY, unix.F_SETLEASE)), then: fail(unix.EINVAL)},
		// On cgroup v1, affinity alone keeps a run on its cores.
		{calls: "sched_setaffinity", then: fail(unix.EPERM)},
		// The newest filter's verdict wins a tie, so a program's own could hide a forbidden call.
		{calls: "seccomp", then: unknown},
		{calls: "prctl", when: when(intIs(0, unix.PR_SET_SECCOMP)), then: fail(unix.EINVAL)},
		// Only a core limit of exactly 1 stops the kernel from piping a dump to
		// the host's handler. Sanitizers abort if they cannot set it to 0.
		{calls: "setrlimit", when: when(intIs(0, unix.RLIMIT_CORE)), then: pretend},
		{calls: "prlimit64", when: when(intIs(1, unix.RLIMIT_CORE), notNull(2)), then: pretend},
		// Pages from the host's hugetlb pool count towards no memory limit.
		{calls: "mmap", when: when(anySet(3, unix.MAP_HUGETLB)), then: fail(unix.ENOMEM)},
		{calls: "memfd_create", when: when(anySet(1, unix.MFD_HUGETLB)), then: fail(unix.EINVAL)},
		{calls: "shmget", when: when(anySet(2, shmHugeTLB)), then: fail(unix.ENOMEM)},
		// The kernel makes both sockets before it asks whether the family has pairs.
		{calls: "socketpair", when: when(not(intIs(0, unix.AF_UNIX))), then: fail(unix.EAFNOSUPPORT)},
	}
}
