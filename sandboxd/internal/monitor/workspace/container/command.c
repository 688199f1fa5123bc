// The steps from a child of init to a command.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "init.h"

static void must(long result, int events, int failure)
{
	if (result >= 0)
		return;
	sbw_tell(events, failure, errno);
	_exit(127);
}

// When memory runs out, any command goes before init and the copies.
static int offer_to_oom_killer(void)
{
	int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	return score < 0 || write(score, "1000", 4) < 0 ? -1 : close(score);
}

static int take_identity(const struct sbw_request *request)
{
	for (int cap = 0; prctl(PR_CAPBSET_READ, cap) >= 0; cap++)
		if ((cap >= 32 || !(request->capabilities >> cap & 1)) && prctl(PR_CAPBSET_DROP, cap) < 0)
			return -1;
	// Nobody may trace a child that has no filter, but a change of UID allows it where
	// fs.suid_dumpable is 1. Until that is undone, init's capabilities keep tracers off.
	if (prctl(PR_SET_KEEPCAPS, 1) < 0 || setresgid(request->uid, request->uid, request->uid) < 0 ||
	    setresuid(request->uid, request->uid, request->uid) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    prctl(PR_SET_KEEPCAPS, 0) < 0)
		return -1;
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
		{.effective = request->capabilities, .permitted = request->capabilities}};
	return syscall(SYS_capset, &header, sets);
}

// Returns the next count strings as a list, and moves past them.
static char **take_strings(char **text, uint32_t count)
{
	char **list = calloc(count + 1, sizeof *list);
	for (uint32_t i = 0; list && i < count; i++) {
		list[i] = *text;
		*text += strlen(*text) + 1;
	}
	return list;
}

static int load_filter(const struct sock_fprog *filter)
{
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, filter);
}

// The kernel reaps the children of a process that ignores their ends.
static void reap_orphans(void)
{
	signal(SIGCHLD, SIG_IGN);
	for (;;)
		pause();
}

void sbw_become_command(const struct sbw_request *request, const int *fds)
{
	const int events = fds[SBW_EVENTS];
	// The limit on processes refuses a fork, but not a move. So a full workspace can still run kill.
	for (int cgroup = SBW_PIDS_CGROUP; request->arguments > 0 && cgroup <= SBW_CPU_CGROUP; cgroup++)
		must(write(fds[cgroup], "0", 1), events, SBW_NO_SETUP);
	if (request->kind == SBW_FIRST) {
		must(sbw_replace_proc(), events, SBW_NO_SETUP);
		sbw_tell(events, SBW_MOUNTED, 0);
	}
	char *text = mmap(NULL, request->text_bytes, PROT_READ, MAP_PRIVATE, fds[SBW_TEXT], 0);
	must(text == MAP_FAILED ? -1 : 0, events, SBW_NO_SETUP);
	const struct sock_fprog filter = {request->filter_bytes / sizeof(struct sock_filter), (void *)text};
	text += request->filter_bytes;
	char **dir = take_strings(&text, 1), **argv = take_strings(&text, request->arguments);
	char **envp = take_strings(&text, request->variables);
	must(dir && argv && envp ? 0 : -1, events, SBW_NO_SETUP);

	// Init's socket is under all three numbers, so the child lets go of it here.
	for (int number = SBW_STDIN; number <= SBW_STDERR; number++)
		must(dup2(fds[number], number), events, SBW_NO_SETUP);
	if (events > 3)
		must(syscall(__NR_close_range, 3, events - 1, 0), events, SBW_NO_SETUP);
	must(syscall(__NR_close_range, events + 1, ~0U, 0), events, SBW_NO_SETUP);
	must(setsid(), events, SBW_NO_SETUP);
	if (request->terminal)
		must(ioctl(STDIN_FILENO, TIOCSCTTY, 0), events, SBW_NO_SETUP);
	if (request->arguments > 0)
		must(offer_to_oom_killer(), events, SBW_NO_SETUP);
	sigset_t none;
	sigemptyset(&none);
	must(sigprocmask(SIG_SETMASK, &none, NULL), events, SBW_NO_SETUP);

	// A filter takes either no_new_privs, which would void set-ID bits, or a capability that is about to go.
	if (request->set_id)
		must(load_filter(&filter), events, SBW_NO_SETUP);
	must(take_identity(request), events, SBW_NO_SETUP);
	must(chdir(*dir), events, SBW_NO_DIRECTORY);
	if (!request->set_id)
		must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -1 : load_filter(&filter), events, SBW_NO_SETUP);
	if (request->arguments == 0) {
		close(events);
		if (request->kind == SBW_FIRST)
			reap_orphans();
		return;
	}
	environ = envp; // where execvp finds PATH
	must(execvp(*argv, argv), events, SBW_NO_EXEC);
}
