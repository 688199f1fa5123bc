// What the daemon and a workspace's init say to each other.
#ifndef SANDBOXD_WORKSPACE_INIT_H
#define SANDBOXD_WORKSPACE_INIT_H

#include <stdint.h>

enum { SBW_MAX_COMMANDS = 64 };

// The descriptors that go with a request to start a command. Its text is a file: the
// seccomp filter, then the directory, the arguments and the variables, each ending in NUL.
enum { SBW_STDIN, SBW_STDOUT, SBW_STDERR, SBW_TEXT, SBW_EVENTS, SBW_DESCRIPTORS };

// A request with descriptors starts a command, and one without signals it.
struct sbw_request {
	uint64_t id;
	uint32_t signal;
	uint32_t uid, capabilities, terminal;
	// With no arguments the child executes nothing, and returns to Go.
	uint32_t filter_bytes, arguments, variables, text_bytes;
};

// Init answers with SBW_STARTED or SBW_REFUSED, and after the first with SBW_ENDED. A child
// that fails says how, perhaps before SBW_STARTED. The value is a wait status or an errno.
enum { SBW_STARTED = 1, SBW_REFUSED, SBW_ENDED, SBW_NO_SETUP, SBW_NO_DIRECTORY, SBW_NO_EXEC };

struct sbw_event {
	int32_t kind, value;
};

// Init's first message. Any other says why it cannot start.
#define SBW_READY "ready"

void sbw_tell(int events, int kind, int value);
// Returns only if the request has no arguments.
void sbw_become_command(const struct sbw_request *request, const int *fds);

#endif
