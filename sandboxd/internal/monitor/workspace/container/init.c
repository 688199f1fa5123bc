// A workspace's init: the daemon's binary, taken over before the Go runtime starts.
// It forks the commands that the daemon sends, reaps every orphan, and exits when the
// daemon's socket closes, which makes the kernel end all other processes of the workspace.
// Those are in a PID namespace below its own, so that they can neither see nor signal it.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"

enum { CONTROL_FD = STDIN_FILENO };

struct command {
	uint64_t id;
	pid_t pid; // 0 in a free slot
	int events;
};

// The slot after those of the commands is the first process's.
enum { FIRST = SBW_MAX_COMMANDS, SLOTS };

struct init {
	struct command commands[SLOTS];
	// Our directory in /proc, our PID namespace and that of the commands.
	int self, outer, inner;
};

static long must(long result, const char *operation)
{
	if (result >= 0)
		return result;
	dprintf(CONTROL_FD, "%s: %m", operation);
	_exit(1);
}

// A failure needs no handling: the daemon has stopped listening.
void sbw_tell(int events, int kind, int value)
{
	send(events, &(struct sbw_event){kind, value}, sizeof(struct sbw_event), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void reap(struct command *commands)
{
	int status;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
		// The child asked init to trace it, and would stay stopped.
		if (WIFSTOPPED(status)) {
			kill(pid, SIGKILL);
			continue;
		}
		for (struct command *c = commands; c < commands + SLOTS; c++)
			if (c->pid == pid) {
				sbw_tell(c->events, SBW_ENDED, status);
				if (c == commands + FIRST)
					_exit(0);
				close(c->events);
				c->pid = 0;
			}
	}
}

static void send_signal(const struct command *commands, const struct sbw_request *request)
{
	// A child that is very young has no process group yet.
	for (const struct command *c = commands; c < commands + SLOTS; c++)
		if (c->pid && c->id == request->id && kill(-c->pid, request->signal) < 0)
			kill(c->pid, request->signal);
}

static pid_t fork_child(struct init *init, uint32_t kind)
{
	if (kind != SBW_FIRST)
		return setns(kind == SBW_COPY ? init->outer : init->inner, CLONE_NEWPID) < 0 ? -1 : fork();
	pid_t pid = unshare(CLONE_NEWPID) < 0 ? -1 : fork();
	if (pid > 0)
		init->inner = must(openat(init->self, "ns/pid_for_children", O_RDONLY | O_CLOEXEC), "open the PID namespace");
	return pid;
}

// Returns 1 in a child that is to run Go.
static int start(struct init *init, const struct sbw_request *request, const int *fds)
{
	struct command *c = init->commands + (request->kind == SBW_FIRST ? FIRST : 0);
	while (c < init->commands + FIRST && c->pid)
		c++;
	errno = EBUSY;
	pid_t pid = c->pid ? -1 : fork_child(init, request->kind);
	if (pid == 0) {
		sbw_become_command(request, fds);
		return 1;
	}
	if (pid > 0)
		*c = (struct command){request->id, pid, fds[SBW_EVENTS]};
	sbw_tell(fds[SBW_EVENTS], pid > 0 ? SBW_STARTED : SBW_REFUSED, errno);
	for (int i = 0; i < SBW_DESCRIPTORS; i++)
		if (i != SBW_EVENTS || pid < 0)
			close(fds[i]);
	return 0;
}

// Returns as start does.
static int serve_request(struct init *init)
{
	struct sbw_request request;
	int fds[SBW_DESCRIPTORS];
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof fds)];
	} control;
	struct iovec data = {&request, sizeof request};
	struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
	if (recvmsg(CONTROL_FD, &message, MSG_CMSG_CLOEXEC) != sizeof request)
		_exit(0);
	if (message.msg_flags & MSG_CTRUNC)
		_exit(1);
	if (!CMSG_FIRSTHDR(&message)) {
		send_signal(init->commands, &request);
		return 0;
	}
	if (control.header.cmsg_len != CMSG_LEN(sizeof fds))
		_exit(1);
	memcpy(fds, CMSG_DATA(&control.header), sizeof fds);
	return start(init, &request, fds);
}

// Returns a descriptor that is readable when a child has ended.
static int set_up(struct init *init, const char *root)
{
	must(syscall(__NR_close_range, 3, ~0U, 0), "close inherited descriptors");
	// Or root in the workspace could trace init, which has no filter.
	must(prctl(PR_SET_DUMPABLE, 0), "refuse tracing");
	// No core limit stops a dump to a socket. This leaves programs' memory out of it.
	int filter = open("/proc/self/coredump_filter", O_WRONLY);
	if (filter >= 0 || errno != ENOENT) {
		must(write(must(filter, "open coredump_filter"), "0", 1), "write coredump_filter");
		close(filter);
	}
	init->self = must(open("/proc/self", O_PATH | O_CLOEXEC), "open /proc/self");
	init->outer = must(openat(init->self, "ns/pid", O_RDONLY | O_CLOEXEC), "open the PID namespace");
	must(sbw_enter_root(root), "enter the root");
	// Through the kernel, because libc refuses to touch the signals that it uses.
	const uint64_t default_action[4] = {0};
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	must(sigprocmask(SIG_SETMASK, &child, NULL), "block SIGCHLD");
	return must(signalfd(-1, &child, SFD_CLOEXEC), "signalfd");
}

__attribute__((constructor)) static void become_init(void)
{
	const char *root = secure_getenv("SANDBOXD_WORKSPACE_INIT");
	if (!root || getpid() != 1)
		return;
	struct init init = {.inner = -1};
	struct pollfd watched[] = {{.fd = set_up(&init, root), .events = POLLIN}, {.fd = CONTROL_FD, .events = POLLIN}};
	must(write(CONTROL_FD, SBW_READY, strlen(SBW_READY)), "report");
	for (;;) {
		if (poll(watched, 2, -1) < 0)
			continue;
		struct signalfd_siginfo ignored;
		if (watched[0].revents && read(watched[0].fd, &ignored, sizeof ignored) > 0)
			reap(init.commands);
		if (watched[1].revents && serve_request(&init))
			return;
	}
}
