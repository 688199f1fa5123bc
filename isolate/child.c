// The child: the steps from a privileged clone of init to the program.
//
// Until exec it shares init's memory and descriptors while init is suspended.
// That saves copying an address space, and leaves the seccomp listener with init.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/capability.h>
#include <linux/close_range.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "box.h"

static long must(const struct program *p, long result, const char *operation)
{
	if (result >= 0)
		return result;
	sbx_set_error(p->report, operation);
	_exit(1);
}

// Returns the CPU time that the child has used outside the cgroup.
static int64_t enter_cgroup(const struct program *p)
{
	int64_t outside = 0;
	if (!p->start->cgroup_is_dir) {
		// Reading the clock makes the kernel book the time so far to the old group.
		sbx_now(CLOCK_THREAD_CPUTIME_ID);
		for (int i = p->start->descriptors; i < p->fds->count; i++)
			must(p, write(p->fds->fd[i], "0", 1), "enter the cgroup");
		outside = sbx_now(CLOCK_THREAD_CPUTIME_ID);
	}
	must(p, syscall(SYS_unshare, CLONE_NEWCGROUP), "make a cgroup namespace");
	return outside;
}

static void reset_process(const struct program *p)
{
	const struct start *s = p->start;
	sigset_t none;
	sigemptyset(&none);
	must(p, sigprocmask(SIG_SETMASK, &none, NULL), "unblock signals");
	must(p, setsid(), "setsid");
	if (s->pinned)
		must(p, syscall(SYS_sched_setaffinity, 0, sizeof s->cpus, s->cpus), "pin to the leased cores");
	must(p, setpriority(PRIO_PROCESS, 0, 0), "reset the priority");
	must(p, syscall(SYS_close_range, s->descriptors, ~0U, CLOSE_RANGE_CLOEXEC), "close_range");
	for (uint32_t i = 0; i < s->rlimits; i++) {
		const struct rlimit limit = {s->rlimit[i].value, s->rlimit[i].value};
		must(p, setrlimit(s->rlimit[i].resource, &limit), "setrlimit");
	}
}

static void drop_privileges(const struct program *p)
{
	uint32_t id = p->start->uid;
	must(p, syscall(SYS_setresgid, id, id, id), "take the leased GID");
	must(p, syscall(SYS_setresuid, id, id, id), "take the leased UID");
	// Leaving root clears every set but the inheritable one.
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
	must(p, syscall(SYS_capset, &header, none), "clear the capabilities");
}

static _Noreturn void become_program(struct program *p)
{
	int64_t outside = enter_cgroup(p);
	reset_process(p);
	drop_privileges(p);

	// From here on, only the calls that every filter must allow.
	struct sock_fprog filter = {p->start->filter_bytes / sizeof(struct sock_filter), p->filter};
	p->listener = must(p, syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter),
			   "load the seccomp filter");
	p->report->setup_cpu_ns = sbx_now(CLOCK_THREAD_CPUTIME_ID) - outside;
	p->report->started_ns = sbx_now(CLOCK_MONOTONIC);

	int reason = ENOENT;
	for (char **path = p->paths; *path; path++) {
		execve(*path, p->argv, p->envp);
		if (errno != ENOENT && errno != ENOTDIR)
			reason = errno;
		if (reason != ENOENT && reason != EACCES)
			break;
	}
	p->report->exec_error = reason;
	_exit(127);
}

// libc has no wrapper for clone3, and a child on a new stack cannot return
// through syscall(), so the call and the jump are written out.
static long clone_and_call(struct clone_args *args, void (*function)(struct program *), struct program *p)
{
#if defined(__x86_64__)
	long result = SYS_clone3;
	__asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; mov %%rdx, %%rdi; call *%%rbx; 1:"
			 : "+a"(result)
			 : "D"(args), "S"(sizeof *args), "d"(p), "b"(function)
			 : "rcx", "r11", "cc", "memory");
	return result;
#elif defined(__aarch64__)
	register long x0 __asm__("x0") = (long)args, x1 __asm__("x1") = sizeof *args;
	register long x2 __asm__("x2") = (long)p, x3 __asm__("x3") = (long)function;
	register long x8 __asm__("x8") = SYS_clone3;
	__asm__ volatile("svc #0\n cbnz x0, 1f\n mov x0, x2\n blr x3\n 1:"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x8)
			 : "cc", "memory");
	return x0;
#else
#error "sandboxd supports amd64 and arm64"
#endif
}

// Returns once the child has executed the program or has given up.
pid_t sbx_spawn(struct program *p)
{
	static _Alignas(16) char stack[64 * 1024];
	struct clone_args args = {
		.flags = CLONE_VM | CLONE_VFORK | CLONE_FILES,
		.exit_signal = SIGCHLD,
		.stack = (uintptr_t)stack,
		.stack_size = sizeof stack,
	};
	if (p->start->cgroup_is_dir) {
		args.flags |= CLONE_INTO_CGROUP;
		args.cgroup = p->fds->fd[p->start->descriptors];
	}
	long pid = clone_and_call(&args, become_program, p);
	if (pid < 0)
		errno = -pid;
	return pid < 0 ? -1 : pid;
}
