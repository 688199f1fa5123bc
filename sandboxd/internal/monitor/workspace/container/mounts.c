// The mounts that only a process inside the workspace can make.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "init.h"

// <sys/mount.h> has this, but clashes with <linux/mount.h> in some versions of libc.
enum { LAZILY = 2 };

static long mount_at(const char *source, const char *target, const char *type, unsigned long flags)
{
	return syscall(SYS_mount, source, target, type, flags, NULL);
}

int sbw_enter_root(const char *root)
{
	// The kernel moves no mount that came from the host's user namespace, but it moves a copy.
	if (mount_at(root, root, NULL, MS_BIND | MS_REC) < 0 || chdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0)
		return -1;
	return syscall(SYS_umount2, ".", LAZILY) < 0 ? -1 : chdir("/");
}

static int hide(const char *path)
{
	if (mount_at("tmpfs", path, "tmpfs", MS_RDONLY) == 0 || errno == ENOENT)
		return 0;
	return errno == ENOTDIR ? mount_at("/dev/null", path, NULL, MS_BIND) : -1;
}

static int make_read_only(const char *path)
{
	if (mount_at(path, path, NULL, MS_BIND) < 0)
		return errno == ENOENT ? 0 : -1;
	return mount_at(NULL, path, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC);
}

int sbw_replace_proc(void)
{
	// Those that lead to the host's hardware or kernel memory, or tell most of what it does.
	static const char *const hidden[] = {
		"acpi", "asound", "bus", "fs", "irq", "scsi", "kcore", "keys", "key-users", "kallsyms", "cmdline",
		"latency_stats", "timer_list", "sched_debug", "interrupts", "softirqs", NULL};
	// The kernel allows a new /proc only while the old one can be seen.
	int config = syscall(__NR_fsopen, "proc", FSOPEN_CLOEXEC);
	if (config < 0 || syscall(__NR_fsconfig, config, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	int proc = syscall(__NR_fsmount, config, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
	if (proc < 0 || syscall(SYS_umount2, "/proc", LAZILY) < 0 ||
	    syscall(__NR_move_mount, proc, "", AT_FDCWD, "/proc", MOVE_MOUNT_F_EMPTY_PATH) < 0 || chdir("/proc") < 0)
		return -1;
	for (const char *const *name = hidden; *name; name++)
		if (hide(*name) < 0)
			return -1;
	return make_read_only("sys") < 0 ? -1 : make_read_only("sysrq-trigger");
}
