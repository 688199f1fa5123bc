// What the C files share.
#ifndef SANDBOXD_BOX_H
#define SANDBOXD_BOX_H

#include <stddef.h>
#include <sys/types.h>
#include <time.h>

#include "wire.h"

// Init keeps its own descriptors above those that it receives, so that the
// program's arrive under the numbers that the program expects.
enum {
	MAX_RECEIVED = MAX_DESCRIPTORS + MAX_CGROUP_FDS,
	CONTROL_FD = 61,
	LEASE_FD = 62,
	SIGNAL_FD = 63,
};

struct fds {
	int count;
	int fd[MAX_RECEIVED];
};

// A program to start. The child shares init's memory until exec, and answers
// through report and listener.
struct program {
	const struct start *start;
	const struct fds *fds;
	void *filter;
	char **argv, **envp, **paths;
	struct report *report;
	int listener;
};

// message.c
ssize_t sbx_receive(int socket, void *buffer, size_t size, struct fds *fds);
void sbx_send(int socket, const struct report *report, const int *fds, int count);
void sbx_set_error(struct report *report, const char *operation);
void sbx_send_error(int socket, const char *operation);
int64_t sbx_now(clockid_t clock);

// init.c
_Noreturn void sbx_init(const struct build *build, const struct fds *fds);

// child.c
pid_t sbx_spawn(struct program *program);

#endif
