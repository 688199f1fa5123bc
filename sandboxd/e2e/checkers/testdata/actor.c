// actor plays a solution, a checker or an interactor. Its arguments are steps,
// after the three paths that a checker or an interactor is given. In a step, @0
// to @2 stand for those paths, "-" is a standard stream, and ~ is a space.
//
//   say:TEXT  err:TEXT  put:FILE:TEXT   write a line; put appends
//   fill:FILE:N                         write N bytes, the line "x" over and over
//   copy:FROM:TO                        copy to the end of FROM
//   hear:TEXT  has:FILE:TEXT            read a line; true if it is TEXT
//   size:FILE:N  exists:FILE            true if so
//   eof                                 read to the end
//   ?STEP  !STEP                        do STEP if the last test was true, or false
//   idle:MS                             sleep in poll, as an event loop does
//   sleep:MS  burn:MS  spin  hang  crash  exit:N  touch:MIB  stretch:FILE:N
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char **paths;

static const char *path(const char *name) {
	static char full[4096];
	if (name[0] != '@') return name;
	snprintf(full, sizeof full, "%s%s", paths[name[1] - '0'], name + 2);
	return full;
}

static FILE *stream(const char *name, const char *mode) {
	if (!strcmp(name, "-")) return mode[0] == 'r' ? stdin : stdout;
	FILE *f = strcmp(name, "stderr") ? fopen(path(name), mode) : stderr;
	if (!f) {
		perror(name);
		exit(99);
	}
	return f;
}

static int line_is(FILE *f, const char *want) {
	char line[256];
	if (!fgets(line, sizeof line, f)) return 0;
	line[strcspn(line, "\n")] = 0;
	return !strcmp(line, want);
}

int main(int argc, char **argv) {
	int first = 1, truth = 0;
	if (argc > 3 && argv[1][0] == '/') paths = argv + 1, first = 4;
	for (int i = first; i < argc; i++) {
		char *rest = argv[i];
		for (char *c = rest; *c; c++)
			if (*c == '~') *c = ' ';
		if ((*rest == '?' || *rest == '!') && (*rest++ == '?') != truth) continue;
		char *step = strsep(&rest, ":");
#define IS(name) (!strcmp(step, name))
		char *file = IS("put") || IS("fill") || IS("copy") || IS("has") || IS("size") || IS("stretch") ? strsep(&rest, ":") : NULL;
		long n = rest ? atol(rest) : 0, count = 0;
		if (IS("say")) puts(rest);
		else if (IS("err")) fprintf(stderr, "%s\n", rest);
		else if (IS("put")) fprintf(stream(file, "a"), "%s\n", rest);
		else if (IS("fill")) {
			static char block[4096];
			for (size_t j = 0; j < sizeof block; j++) block[j] = "x\n"[j % 2];
			for (FILE *f = stream(file, "a"); n > 0; n -= sizeof block) fwrite(block, 1, n < 4096 ? n : 4096, f);
		} else if (IS("copy")) {
			FILE *from = stream(file, "r"), *to = stream(rest, "a");
			for (int c; (c = getc(from)) != EOF;) putc(c, to);
		} else if (IS("hear")) truth = line_is(stdin, rest);
		else if (IS("has")) truth = line_is(stream(file, "r"), rest);
		else if (IS("size")) {
			for (FILE *f = stream(file, "r"); getc(f) != EOF;) count++;
			truth = count == n;
		} else if (IS("exists")) truth = !access(path(rest), F_OK);
		else if (IS("eof")) while (getchar() != EOF) {}
		else if (IS("sleep")) usleep(n * 1000);
		else if (IS("idle")) poll(NULL, 0, n);
		else if (IS("burn")) while (clock() < n * (CLOCKS_PER_SEC / 1000)) {}
		else if (IS("spin")) for (volatile int forever = 1; forever;) {}
		else if (IS("hang")) for (;;) sleep(1000);
		else if (IS("crash")) abort();
		else if (IS("exit")) return n;
		else if (IS("touch")) for (volatile char *m = malloc(n << 20); count < n << 20; count += 4096) m[count] = 1;
		else if (IS("stretch")) truth = !ftruncate(open(file, O_WRONLY | O_CREAT, 0644), n);
		else return 98;
		fflush(NULL);
	}
	return 0;
}
