// Init: PID 1 of one box. It finishes the box's file system, starts one program
// when asked, and reports after the last process of the box has ended.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "box.h"

// From linux/mount.h, which clashes with sys/mount.h under some versions of libc.
enum { MOVE_FROM_EMPTY_PATH = 4, CREATE_FILE_SYSTEM = 6 };

// When PID 1 exits the kernel kills the rest, so every failure ends the box.
static long must(long result, const char *operation)
{
	if (result >= 0)
		return result;
	sbx_send_error(CONTROL_FD, operation);
	_exit(1);
}

static void require(int condition, const char *operation)
{
	errno = EPROTO;
	must(condition ? 0 : -1, operation);
}

static void keep(int fd, int as, const char *operation)
{
	must(dup3(must(fd, operation), as, O_CLOEXEC), operation);
}

static void close_all_but_own(void)
{
	must(syscall(__NR_close_range, 0, CONTROL_FD - 1, 0), "close_range");
}

// Init should win against the program that it has to stop, and give way to other
// runs while its box is built and torn down. It works without.
static void set_urgent(int urgent)
{
	sched_setscheduler(0, urgent ? SCHED_OTHER : SCHED_BATCH, &(struct sched_param){0});
	setpriority(PRIO_PROCESS, 0, urgent ? -10 : 0);
}

static void build_file_system(const struct build *build, int root)
{
	must(setns(root, CLONE_NEWNS), "enter the root");
	must(unshare(CLONE_NEWNS), "copy the root");
	for (uint32_t i = 0; i < build->steps; i++) {
		const struct step *s = &build->step[i];
		must(s->source[0] ? mount(s->source, s->target, s->fstype, s->flags, s->data)
		     : S_ISREG(s->flags) ? mknod(s->target, s->flags, 0) : mkdir(s->target, s->flags), s->target);
	}
	must(chdir(build->workdir), build->workdir);
	umask(022);
}

int sbx_open_proc(int proc, const char *path)
{
	return openat(proc, proc == AT_FDCWD ? path : path + strlen("/proc/"), O_RDONLY);
}

// An assembled root may have no /proc, or a user's directory under that name.
static int mount_own_proc(void)
{
	int fs = must(syscall(SYS_fsopen, "proc", 0), "fsopen proc");
	must(syscall(SYS_fsconfig, fs, CREATE_FILE_SYSTEM, NULL, NULL, 0), "fsconfig proc");
	return must(syscall(SYS_fsmount, fs, 0, 0), "fsmount proc");
}

static void build_box(struct child *child, const struct fds *fds)
{
	if (dup3(fds->fd[0], CONTROL_FD, O_CLOEXEC) < 0)
		_exit(1);
	keep(TEMPLATE_LEASE_FD, LEASE_FD, "keep the UID lease");
	int lent = 2 + child->build->cgroup_fds;
	if (fds->count > lent)
		must(setns(fds->fd[lent], CLONE_NEWNET), "enter the network namespace");
	if (fds->count > lent + 1)
		must(setns(fds->fd[lent + 1], CLONE_NEWIPC), "enter the IPC namespace");
	build_file_system(child->build, fds->fd[1]);

	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	must(sigprocmask(SIG_SETMASK, &signals, NULL), "block SIGCHLD");
	keep(signalfd(-1, &signals, 0), SIGNAL_FD, "signalfd");

	child->cgroup = &fds->fd[2];
	int made = sbx_make_child(child);
	if (child->report.error) {
		sbx_send(CONTROL_FD, &child->report, NULL, 0);
		_exit(1);
	}
	must(made, "make the program's process");
	keep(child->listener, LISTENER_FD, "keep the seccomp listener");
	int proc = child->build->assembled ? mount_own_proc() : AT_FDCWD;
	sbx_usage_open(child, proc);

	int handles[] = {
		must(open(".", O_RDONLY | O_DIRECTORY), "open the working directory"),
		must(syscall(SYS_pidfd_open, 1, 0), "pidfd_open"),
		fds->count > lent ? fds->fd[lent] : must(sbx_open_proc(proc, "/proc/self/ns/net"), "/proc/self/ns/net"),
		fds->count > lent + 1 ? fds->fd[lent + 1] : must(sbx_open_proc(proc, "/proc/self/ns/ipc"), "/proc/self/ns/ipc"),
	};
	set_urgent(1);
	sbx_send(CONTROL_FD, &child->report, handles, 4);
	close_all_but_own();
}

// Points list at the next count strings of the message, and returns the slot
// after the list's closing NULL.
static char **take_strings(char **list, uint32_t count, char **next, const char *end)
{
	for (; count > 0; count--) {
		require(*next < end, "read the request's strings");
		*list++ = *next;
		*next += strlen(*next) + 1;
	}
	*list = NULL;
	return list + 1;
}

static int read_forbidden_call(struct child *child)
{
	struct seccomp_notif call = {0};
	if (ioctl(LISTENER_FD, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
		return 0;
	int nr = call.data.nr;
	if (call.data.arch == child->build->watched_arch && (nr == SYS_shmget || nr == SYS_semget || nr == SYS_msgget)) {
		child->report.used_ipc = 1;
		struct seccomp_notif_resp reply = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
		if (ioctl(LISTENER_FD, SECCOMP_IOCTL_NOTIF_SEND, &reply) == 0)
			errno = EINTR;
		return 0;
	}
	child->report.syscall_nr = nr;
	child->report.syscall_arch = call.data.arch;
	return 1;
}

// Stands in for watch while a child that can block shares errno and the
// descriptors. Returns 0 once it no longer does, or else why the run must end.
static int await_setup(struct child *child, int64_t deadline)
{
	struct pollfd events[] = {{LISTENER_FD, POLLIN, 0}, {CONTROL_FD, POLLIN, 0}};
	while (!sbx_release_child_briefly(child)) {
		if (sbx_now(CLOCK_MONOTONIC) >= deadline)
			return END_WALL;
		if (poll(events, 2, 0) <= 0)
			continue;
		if (events[0].revents & POLLIN && read_forbidden_call(child))
			return END_FORBIDDEN;
		// A stop for CPU time is sent again, and can wait for the program.
		struct stop stop;
		if (events[1].revents && (read(CONTROL_FD, &stop, sizeof stop) != sizeof stop || stop.excess_cpu_ns == INT64_MAX))
			return END_STOPPED;
	}
	return 0;
}

// Waits for the first reason to end the run.
static int watch(struct child *child, int64_t deadline)
{
	struct report *report = &child->report;
	struct pollfd events[] = {{LISTENER_FD, POLLIN, 0}, {SIGNAL_FD, POLLIN, 0}, {CONTROL_FD, POLLIN, 0}};
	for (;;) {
		int64_t left = deadline - sbx_now(CLOCK_MONOTONIC);
		left = left < 0 ? 0 : left;
		struct timespec timeout = {left / 1000000000, left % 1000000000};
		must(TEMP_FAILURE_RETRY(ppoll(events, 3, &timeout, NULL)), "ppoll");

		if (events[0].revents & POLLIN) {
			if (read_forbidden_call(child))
				return END_FORBIDDEN;
			// The call was only watched, or a signal took the caller out of it.
			must(errno == ENOENT || errno == EINTR ? 0 : -1, "read the forbidden call");
		} else if (events[0].revents) {
			events[0].fd = -1;
		}
		if (events[1].revents) {
			struct signalfd_siginfo signal;
			must(read(SIGNAL_FD, &signal, sizeof signal), "read the signalfd");
			sbx_usage_sample(child);
			for (pid_t pid; (pid = waitpid(-1, &report->wait_status, WNOHANG | __WALL)) > 0;)
				if (pid == child->pid)
					return END_EXITED;
		}
		if (events[2].revents) {
			struct stop stop;
			if (read(CONTROL_FD, &stop, sizeof stop) != sizeof stop || stop.excess_cpu_ns > report->setup_cpu_ns)
				return END_STOPPED;
		}
		if (left == 0)
			return END_WALL;
	}
}

static void start(struct child *child, char *message, size_t size, const struct fds *fds)
{
	static char *strings[MAX_STRINGS + SETUP_STEPS + 4];
	const struct start *s = (const struct start *)message;
	require(size >= sizeof *s && (uint64_t)s->argc + s->envc + s->pathc <= MAX_STRINGS, "read the request");
	for (int i = 0; i < fds->count; i++)
		require(fds->fd[i] == i, "number the descriptors");
	char *next = message + sizeof *s, *end = message + size;
	child->uid = s->uid;
	child->argv = strings;
	child->envp = take_strings(child->argv, s->argc, &next, end);
	child->paths = take_strings(child->envp, s->envc, &next, end);
	char **rest = take_strings(child->paths, s->pathc, &next, end);
	if (s->has_setup)
		take_strings(child->setup = rest, SETUP_STEPS, &next, end);
	child->stderr_to_stdout = s->stderr_to_stdout;

	// The child's filter no longer lets it do these for itself.
	if (s->pinned)
		must(sched_setaffinity(child->pid, sizeof s->cpus, (const cpu_set_t *)s->cpus), "pin to the leased cores");
	must(prlimit(child->pid, RLIMIT_STACK, &(struct rlimit){s->stack_bytes, s->stack_bytes}, NULL),
	     "set the stack limit");
	for (uint32_t i = 0; i < s->rlimits && i < MAX_OWN_RLIMITS; i++) {
		const struct limit *l = &s->rlimit[i];
		must(prlimit(child->pid, l->resource, &(struct rlimit){l->value, l->value}, NULL), "set a resource limit");
	}
	sbx_usage_start(child);
	if (child->setup) {
		child->report.started_ns = sbx_now(CLOCK_MONOTONIC);
		child->report.end = await_setup(child, child->report.started_ns + s->wall_ns);
		if (child->report.end)
			kill(child->pid, SIGKILL);
	}
	sbx_release_child(child);
	// Whoever reads the program's output must see EOF when the program closes it.
	close_all_but_own();
}

static void finish(struct child *child, int64_t wall_ns)
{
	struct report *report = &child->report;
	if (!report->end)
		report->end = watch(child, report->started_ns + wall_ns);
	report->ended_ns = sbx_now(CLOCK_MONOTONIC);
	if (report->end != END_EXITED)
		sbx_usage_sample(child);

	kill(-1, SIGKILL);
	int status;
	for (pid_t pid; (pid = TEMP_FAILURE_RETRY(waitpid(-1, &status, __WALL))) > 0;)
		if (pid == child->pid)
			report->wait_status = status;
	sbx_usage_finish(child);
	sbx_send(CONTROL_FD, report, NULL, 0);
	set_urgent(0);
}

_Noreturn void sbx_init(const struct build *build, const struct fds *build_fds)
{
	// One byte more than any message, so that its last string always ends.
	static _Alignas(8) char message[MAX_MESSAGE + 1];
	static struct child child;
	child.build = build;
	build_box(&child, build_fds);

	// Init outlives the run, so that tearing the box down waits for the reply.
	for (int used = 0;;) {
		struct fds fds;
		ssize_t size = must(sbx_receive(CONTROL_FD, message, MAX_MESSAGE, &fds), "receive a request");
		if (size == 0)
			_exit(0);
		message[size] = '\0';
		uint32_t kind = ((const struct attach *)message)->kind;
		if (used || kind == MSG_STOP)
			continue;
		if (kind == MSG_START) {
			used = 1;
			start(&child, message, size, &fds);
			finish(&child, ((const struct start *)message)->wall_ns);
			continue;
		}
		require(kind == MSG_ATTACH && fds.count == 1, "read the request");
		must(syscall(SYS_move_mount, fds.fd[0], "", AT_FDCWD, message + sizeof(struct attach),
			     MOVE_FROM_EMPTY_PATH), "mount a shared file");
		close(fds.fd[0]);
	}
}
