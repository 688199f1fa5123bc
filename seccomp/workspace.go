package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Workspace compiles the policy for a box that lasts: Compile, with loopback sockets,
// terminals, debuggers and file watches. It has no name and is in no Set, because it
// is safe only in user, network and PID namespaces of the box's own, on an overlay.
func Workspace() (*Filter, error) { return compileWorkspace("workspace", nil) }

// RootWorkspace is Workspace with what su, sudo, cron and sshd need.
func RootWorkspace() (*Filter, error) { return compileWorkspace("root workspace", logins()) }

// BootedWorkspace is RootWorkspace with what systemd needs. It opens up mounts and
// namespaces, and is safe only where a cpuset keeps the box to its cores.
func BootedWorkspace() (*Filter, error) {
	return compileWorkspace("booted workspace", slices.Concat(serviceManager(), logins()))
}

func compileWorkspace(name string, first []rule) (*Filter, error) {
	f, err := compileRules(name,
		slices.Concat(first, exceptions(), baseline(), loopbackSockets(), interactive(), runtimes(), locks(), common()))
	if err != nil {
		return nil, err
	}
	return f.Unsupervised(), nil
}

func logins() []rule {
	return []rule{
		// sshd confines the process that talks to a stranger. No listener waits for a verdict
		// here, so a further filter has nothing to hide.
		{calls: "chroot seccomp", then: allow},
		{calls: "prctl", then: allow, when: when(intIs(0, unix.PR_SET_SECCOMP, unix.PR_GET_SECUREBITS, unix.PR_SET_SECUREBITS, unix.PR_CAP_AMBIENT))},
		// PAM and cron set a priority. RLIMIT_NICE lets them only lower it.
		{calls: "setpriority", then: allow},
		// For access control lists. Those of the overlay itself take the host's root.
		{then: allow, calls: `getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
			setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr`},
		// For ss. It lists only the sockets of the workspace's own network.
		{calls: "socket", when: when(intIs(0, unix.AF_NETLINK), intIs(2, unix.NETLINK_SOCK_DIAG)), then: allow},
		// login hangs up on a terminal's last user, and stops if it cannot.
		{calls: "vhangup", then: pretend},
	}
}

func serviceManager() []rule {
	return []rule{
		// A further user namespace would have every capability, and one for the network would open up netfilter.
		{calls: "clone unshare", when: when(anySet(0, unix.CLONE_NEWUSER)), then: fail(unix.EPERM)},
		{then: allow, calls: `clone unshare setns mount umount2 mount_setattr move_mount open_tree pivot_root
			fsopen fsconfig fsmount fspick name_to_handle_at`},
		// In a PID namespace, reboot only ends that namespace.
		{calls: "reboot sethostname setdomainname sched_setaffinity kcmp", then: allow},
		{calls: "socket", when: when(intIs(0, unix.AF_NETLINK), intIs(2, unix.NETLINK_KOBJECT_UEVENT)), then: allow},
		// Units ask for these, and would fail to start.
		{calls: "ioprio_set", then: pretend},
		{calls: "sched_setscheduler", when: when(intIs(1, unix.SCHED_BATCH, unix.SCHED_IDLE)), then: pretend},
		{calls: "prctl", when: when(intIs(0, unix.PR_GET_TIMERSLACK, unix.PR_SET_TIMERSLACK)), then: allow},
	}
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
		// It promises nothing, and could start writing the files of the host.
		{calls: "sync_file_range", then: pretend},
	}
}

const ioctlFIOASYNC = 0x5452
