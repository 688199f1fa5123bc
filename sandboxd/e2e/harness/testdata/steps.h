// The frame shared by the test programs. A command line is a list of steps,
// each a name and a fixed number of arguments, carried out in order:
//
//	probe write a.txt hello cat a.txt
//
// The exit code is 0 after the last step, and 99 for a mistake in the test.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct step {
	const char *name;
	int arity;
	void (*run)(char **args);
};

// STEP defines a step's function; most leave some arguments unused.
#define STEP(name) static void step_##name(__attribute__((unused)) char **args)
#define ENTRY(name, arity) {#name, arity, step_##name}

static inline long number(const char *text) { return strtol(text, NULL, 0); }

// report prints one line: "ok", or the name of errno for a negative result.
static inline void report(long result) { puts(result < 0 ? strerrorname_np(errno) : "ok"); }

static inline void require(int holds, const char *what) {
	if (!holds) {
		perror(what);
		exit(99);
	}
}

static int run_steps(const struct step *steps, int argc, char **argv) {
	for (int at = 1; at < argc;) {
		const struct step *step = steps;
		while (step->name && strcmp(step->name, argv[at]) != 0)
			step++;
		errno = EINVAL;
		require(step->name && at + step->arity < argc, argv[at]);
		step->run(argv + at + 1);
		// A later step may be killed, or may fork.
		fflush(stdout);
		at += 1 + step->arity;
	}
	return 0;
}
