// What the daemon and a workspace's init say to each other.
#ifndef SANDBOXD_WORKSPACE_INIT_H
#define SANDBOXD_WORKSPACE_INIT_H

#include <stdint.h>

enum { SBW_MAX_COMMANDS = 64 };

// The descriptors that go with a request to start a command. Its text is a file: the
// seccomp filter, then the directory, the arguments and the variables, each ending in NUL.
enum { SBW_STDIN, SBW_STDOUT, SBW_STDERR, SBW_TEXT, SBW_EVENTS, SBW_PIDS_CGROUP, SBW_CPU_CGROUP, SBW_DESCRIPTORS };

// The first process is PID 1 of the namespace that commands run in. Copies run outside that.
enum { SBW_COMMAND, SBW_FIRST, SBW_COPY };

// A request with descriptors starts a command, and one without signals it.
struct sbw_request {
	uint64_t id;
	uint32_t signal;
	// With set_id, the command heeds set-ID bits.
	uint32_t kind, uid, capabilities, set_id, terminal;
	// With no arguments the child executes nothing: a copy returns to Go, and a first process reaps orphans.
	uint32_t filter_bytes, arguments, variables, text_bytes;
};

// Init answers with SBW_STARTED or SBW_REFUSED, and after the first with SBW_ENDED. A child
// that fails says how, perhaps before SBW_STARTED. The value is a wait status or an errno.
// The first process also says SBW_MOUNTED, once it has replaced /proc.
enum { SBW_STARTED = 1, SBW_REFUSED, SBW_ENDED, SBW_MOUNTED, SBW_NO_SETUP, SBW_NO_DIRECTORY, SBW_NO_EXEC };

struct sbw_event {
	int32_t kind, value;
};

// Init's first message. Any other says why it cannot start.
#define SBW_READY "ready"

void sbw_tell(int events, int kind, int value);
// Returns only for a copy.
void sbw_become_command(const struct sbw_request *request, const int *fds);
// These fail as a system call does.
int sbw_enter_root(const char *root);
int sbw_replace_proc(void);

#endif
