// What the Go side and the C side say to each other, over SOCK_SEQPACKET.
#ifndef SANDBOXD_WIRE_H
#define SANDBOXD_WIRE_H

#include <stdint.h>

// Set to the boxes' host name, this variable makes the binary a template.
#define TEMPLATE_ENV "SANDBOXD_BOX_TEMPLATE"

enum {
	TEMPLATE_CONTROL_FD = 3,
	TEMPLATE_LEASE_FD = 4,

	MAX_STEPS = 13,
	MAX_DESCRIPTORS = 48, // that a program starts with
	MAX_FILTER = 4096 * 8,
	MAX_RLIMITS = 16,
	MAX_OWN_RLIMITS = 4,
	MAX_CPUS = 1024,
	MAX_STRINGS = 12288, // arguments, variables and paths to try, together
	MAX_MESSAGE = 200 * 1024,
};

// A mount, or a new directory or file when source is empty.
struct step {
	char source[24], target[24], fstype[8], data[64];
	uint32_t flags;
};

struct limit {
	uint64_t resource, value;
};

// To the template, with the new box's control socket, the root's mount
// namespace, the cgroup's descriptors and, unless new ones are wanted, a network
// namespace and then an IPC namespace. Followed by the filter.
struct build {
	uint32_t steps, rlimits, filter_bytes;
	uint32_t cgroup_fds;
	uint32_t cgroup_is_dir; // v2's directory, as opposed to v1's tasks files
	uint32_t fixed_addresses;
	uint32_t watched_arch; // the native ABI, if the filter reports its use of IPC
	uint32_t assembled; // the root's mounts, /proc among them, are a user's choice
	char workdir[24];
	struct step step[MAX_STEPS];
	struct limit rlimit[MAX_RLIMITS];
};

// The first field of each message to init.
enum { MSG_ATTACH = 1, MSG_START, MSG_STOP };

// With a detached mount, and followed by its place below the working directory.
struct attach {
	uint32_t kind;
};

// Ends the run, unless the CPU time that the cgroup counted before exec, which
// only init knows, explains the excess over the limit.
struct stop {
	uint32_t kind;
	int64_t excess_cpu_ns;
};

// The paths that the child uses before exec, in order.
enum { SETUP_FIRST_DIR, SETUP_STDIN, SETUP_STDOUT, SETUP_STDERR, SETUP_LAST_DIR, SETUP_STEPS };

// With the program's descriptors, in order. Followed by argv, envp, the paths to
// try and, if has_setup, the setup's paths, each string ending in NUL.
struct start {
	uint32_t kind;
	uint32_t uid;
	uint32_t argc, envc, pathc;
	uint32_t pinned;
	uint32_t has_setup, stderr_to_stdout;
	uint32_t rlimits;
	struct limit rlimit[MAX_OWN_RLIMITS];
	int64_t wall_ns;
	uint64_t stack_bytes;
	uint64_t cpus[MAX_CPUS / 64];
};

enum { END_EXITED = 1, END_STOPPED, END_WALL, END_FORBIDDEN };

// From init: once when the box is ready, with its working directory, init's
// pidfd and the network and IPC namespaces; once more when every process has ended.
struct report {
	// A failure of the sandbox itself. Init exits after sending one.
	int32_t error;
	char operation[60];

	int32_t end;
	int32_t wait_status;
	int32_t exec_error;
	int32_t setup_error, setup_step;
	int32_t syscall_nr;
	uint32_t syscall_arch, used_ipc;
	int64_t started_ns, ended_ns; // CLOCK_MONOTONIC
	int64_t setup_cpu_ns;         // spent inside the cgroup before exec
	int64_t runnable_ns;          // the first thread on a core or waiting for one; -1 if unknown
	int64_t voluntary_switches, involuntary_switches;
	int64_t max_rss_kib;
};

#endif
