// Uses up resources and ends in chosen ways. Run it only inside a box.
#include "steps.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

enum { PAGE = 4096, MIB = 1 << 20 };

// Costs nothing until it is touched, as in a solution with a generous bound.
static volatile char big_array[800L * MIB];
static char buffer[64 * 1024];

static long clock_us(clockid_t clock) {
	struct timespec now;
	require(clock_gettime(clock, &now) == 0, "clock_gettime");
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// The clock has run since before exec, and that part is not the program's.
static void *burn(void *ms) {
	const long until = clock_us(CLOCK_THREAD_CPUTIME_ID) + number(ms) * 1000;
	while (clock_us(CLOCK_THREAD_CPUTIME_ID) < until)
		for (volatile int i = 0; i < 5000; i++) {}
	return NULL;
}

static void touch(volatile char *memory, long mib) {
	for (long at = 0; at < mib * MIB; at += PAGE)
		memory[at] = 1;
}

static char *map(long mib, int protection, int flags) {
	char *memory = mmap(NULL, mib * MIB, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
	require(memory != MAP_FAILED, "mmap");
	return memory;
}

static void *idle(void *unused) {
	for (;;)
		pause();
	return unused;
}

__attribute__((noinline)) static int descend(long pages) {
	volatile char frame[PAGE - 64];
	frame[0] = 1;
	return pages == 0 ? 0 : descend(pages - 1) + frame[0];
}

// put writes count bytes and returns how many went through.
static long put(int fd, long count) {
	memset(buffer, 'x', sizeof buffer);
	long done = 0;
	while (done < count) {
		long left = count - done;
		long n = write(fd, buffer, left < (long)sizeof buffer ? left : (long)sizeof buffer);
		if (n < 0)
			break;
		done += n;
	}
	return done;
}

STEP(exit) { exit(number(args[0])); }
STEP(abort) { abort(); }
STEP(raise) { raise(number(args[0])); }
STEP(segfault) { *(volatile char *)map(1, PROT_NONE, 0) = 1; }
STEP(ignore) { signal(number(args[0]), SIG_IGN); }
STEP(close) { close(number(args[0])); }
STEP(say) { puts(args[0]); }
STEP(pause) { idle(NULL); }
STEP(sleep) { usleep(number(args[0]) * 1000); }
STEP(spin) { for (volatile unsigned i = 0;; i++) {} }
STEP(burn) { burn(args[0]); }
STEP(touch) { touch(map(number(args[0]), PROT_READ | PROT_WRITE, 0), number(args[0])); }
STEP(array) { touch(big_array, number(args[0])); }
STEP(reserve) { map(number(args[0]), PROT_NONE, MAP_NORESERVE); }
STEP(recurse) { descend(number(args[0]) * (MIB / PAGE)); }
STEP(print) { put(number(args[0]), number(args[1])); }
STEP(seek) { lseek(1, number(args[0]), SEEK_SET); }
STEP(truncate) { puts(ftruncate(1, 0) == 0 ? "emptied" : "kept"); }

// mapinput BYTES: prints standard input by way of a shared mapping.
STEP(mapinput) {
	char *input = mmap(NULL, number(args[0]), PROT_READ, MAP_SHARED, 0, 0);
	require(input != MAP_FAILED, "mmap");
	fwrite(input, 1, number(args[0]), stdout);
}

// hasty BYTES: prints without blocking, and gives up at the first write that would.
STEP(hasty) {
	fcntl(1, F_SETFL, O_NONBLOCK);
	put(1, number(args[0]));
}

// await: sleeps until SIGUSR1.
STEP(await) {
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	sigwaitinfo(&set, NULL);
}

// threads COUNT MS: each thread uses that much CPU time.
STEP(threads) {
	pthread_t threads[64];
	for (long i = 0; i < number(args[0]); i++)
		require((errno = pthread_create(&threads[i], NULL, burn, args[1])) == 0, "pthread_create");
	for (long i = 0; i < number(args[0]); i++)
		pthread_join(threads[i], NULL);
}

// children COUNT: each child does the remaining steps. The parent waits for
// them all and exits with 0, whatever became of them.
STEP(children) {
	for (long i = 0; i < number(args[0]); i++) {
		pid_t child = fork();
		require(child >= 0, "fork");
		if (child == 0)
			return;
	}
	while (wait(NULL) > 0) {}
	exit(0);
}

// Leaves behind a process in a session of its own that holds the output pipes.
STEP(orphan) {
	pid_t child = fork();
	require(child >= 0, "fork");
	if (child == 0) {
		setsid();
		idle(NULL);
	}
}

// Both print how many idle tasks they could add, out of 1,000, and why no more.
STEP(maxforks) {
	int made = 0;
	for (pid_t child; made < 1000 && (child = fork()) >= 0; made++)
		if (child == 0)
			idle(NULL);
	printf("%d %s\n", made, strerrorname_np(errno));
}

STEP(maxthreads) {
	int made = 0;
	pthread_t thread;
	while (made < 1000 && (errno = pthread_create(&thread, NULL, idle, NULL)) == 0)
		made++;
	printf("%d %s\n", made, strerrorname_np(errno));
}

STEP(forkloop) {
	for (;;)
		if (fork() < 0)
			sched_yield();
}

// Copies standard input to standard output.
STEP(copy) {
	for (long n; (n = read(0, buffer, sizeof buffer)) > 0;)
		require(fwrite(buffer, 1, n, stdout) == (size_t)n, "fwrite");
}

// fill PATH BYTES: prints "ok", or why the file could not grow that far.
STEP(fill) {
	int fd = open(args[0], O_WRONLY | O_CREAT, 0644);
	report(fd >= 0 && put(fd, number(args[1])) == number(args[1]) ? 0 : -1);
}

// inodes COUNT: prints "ok", or why that many empty files could not be made.
STEP(inodes) {
	int fd = 0;
	for (long i = 0; fd >= 0 && i < number(args[0]); i++) {
		snprintf(buffer, sizeof buffer, "f%ld", i);
		if ((fd = open(buffer, O_WRONLY | O_CREAT, 0644)) >= 0)
			close(fd);
	}
	report(fd);
}

// Prints the cores that a thread pool would size itself from.
STEP(cores) {
	cpu_set_t set;
	require(sched_getaffinity(0, sizeof set, &set) == 0, "sched_getaffinity");
	for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set))
			printf(seen++ ? " %d" : "%d", cpu);
	puts("");
}

int main(int argc, char **argv) {
	static const struct step steps[] = {
		ENTRY(exit, 1),     ENTRY(abort, 0),    ENTRY(raise, 1),    ENTRY(segfault, 0),
		ENTRY(ignore, 1),   ENTRY(close, 1),    ENTRY(say, 1),      ENTRY(pause, 0),
		ENTRY(sleep, 1),    ENTRY(spin, 0),     ENTRY(burn, 1),     ENTRY(touch, 1),
		ENTRY(array, 1),    ENTRY(reserve, 1),  ENTRY(recurse, 1),  ENTRY(print, 2),
		ENTRY(threads, 2),  ENTRY(children, 1), ENTRY(orphan, 0),
		ENTRY(maxforks, 0), ENTRY(maxthreads, 0), ENTRY(forkloop, 0), ENTRY(copy, 0),
		ENTRY(fill, 2),     ENTRY(inodes, 1),   ENTRY(cores, 0),    ENTRY(seek, 1),
		ENTRY(truncate, 0), ENTRY(hasty, 1),    ENTRY(await, 0),    ENTRY(mapinput, 1), {0},
	};
	return run_steps(steps, argc, argv);
}
