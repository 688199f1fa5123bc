package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Workspace compiles the policy for a box that lasts: Compile, with loopback sockets,
// terminals, debuggers and file watches. It has no name and is in no Set, because it
// is safe only in user, network and PID namespaces of the box's own, on an overlay.
func Workspace() (*Filter, error) {
	f, err := compileRules("workspace",
		slices.Concat(exceptions(), baseline(), loopbackSockets(), interactive(), runtimes(), locks(), common()))
	if err != nil {
		return nil, err
	}
	return f.Unsupervised(), nil
}

// exceptions are the parts of the baseline that a workspace does without.
func exceptions() []rule {
	return []rule{
		// For gdb and strace. The filter sees a call again after a tracer has changed it.
		{calls: "ptrace", then: fail(unix.EPERM),
			when: when(intIs(0, unix.PTRACE_SETOPTIONS, unix.PTRACE_SEIZE), anySet(3, unix.PTRACE_O_SUSPEND_SECCOMP))},
		{calls: "ptrace process_vm_readv process_vm_writev", then: allow},
		// No verdict depends on a workspace's output, and terminal programs want it non-blocking.
		{calls: "ioctl", when: when(intIs(1, ioctlFIONBIO)), then: allow},
		{calls: "fcntl", when: when(intIs(1, unix.F_SETFL)), then: allow},
		// An overlay has inodes of its own, so a watch sees no other box.
		{calls: "inotify_init inotify_init1 inotify_add_watch inotify_rm_watch", then: allow},
		// Tools that probe a rare family expect to hear that the kernel lacks it.
		{calls: "socket", then: fail(unix.EAFNOSUPPORT),
			when: when(not(intIs(0, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)))},
	}
}

// interactive widens runtimes for shells, editors and package managers.
func interactive() []rule {
	return []rule{
		// Not TIOCSTI, which types into a terminal, nor TIOCSETD, which loads a line discipline.
		{calls: "ioctl", then: allow, when: when(intIs(1,
			unix.TCSETS, unix.TCSETSW, unix.TCSETSF, unix.TCGETS2, unix.TCSETS2, unix.TCSETSW2, unix.TCSETSF2,
			unix.TCSBRK, unix.TCXONC, unix.TCFLSH, unix.TIOCSWINSZ, unix.TIOCOUTQ, unix.TIOCGETD,
			unix.TIOCSCTTY, unix.TIOCNOTTY, unix.TIOCGPGRP, unix.TIOCSPGRP, unix.TIOCGSID,
			unix.TIOCGPTN, unix.TIOCSPTLCK, unix.TIOCGPTPEER, unix.TIOCPKT, ioctlFIOASYNC))},
		{calls: "fcntl", then: allow, when: when(intIs(1, unix.F_SETOWN, unix.F_GETOWN, unix.F_SETOWN_EX, unix.F_GETOWN_EX,
			unix.F_SETSIG, unix.F_GETSIG))},
		// Lists addresses for ip and libc. Changing any takes a capability that nobody has.
		{calls: "socket", when: when(intIs(0, unix.AF_NETLINK), intIs(2, unix.NETLINK_ROUTE)), then: allow},
		// What su and servers that leave root do. They can only give capabilities up.
		{calls: "capset", then: allow},
		{calls: "prctl", then: allow, when: when(intIs(0, unix.PR_SET_KEEPCAPS, unix.PR_GET_KEEPCAPS, unix.PR_CAPBSET_DROP,
			unix.PR_GET_PDEATHSIG, unix.PR_SET_CHILD_SUBREAPER, unix.PR_GET_CHILD_SUBREAPER, unix.PR_SET_PTRACER))},
		// Its files are in memory, and writing those of the host is not its business.
		{calls: "sync_file_range", then: pretend},
	}
}

const ioctlFIOASYNC = 0x5452
