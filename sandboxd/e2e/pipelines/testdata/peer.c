// One side of an exchange on descriptors 0 and 1. The argument chooses its part.
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Long enough for the daemon to have looked many times.
enum { DELAY_MS = 250 };

// The peer may end on hearing us before the thread that spoke has exited.
static _Atomic int spoke;

static void speak(int unused)
{
	(void)unused;
	spoke = 1;
	_exit(write(1, "x", 1) != 1);
}

static void *hear(void *unused)
{
	char c;
	(void)unused;
	_exit(read(0, &c, 1) != 1 && !spoke);
}

static void *speak_later(void *unused)
{
	(void)unused;
	usleep(DELAY_MS * 1000);
	speak(0);
	return NULL;
}

static void wait_in(const char *call, int ms)
{
	if (!strcmp(call, "poll")) {
		poll(&(struct pollfd){0, POLLIN, 0}, 1, ms);
	} else if (!strcmp(call, "select")) {
		fd_set set;
		FD_ZERO(&set);
		FD_SET(0, &set);
		select(1, &set, NULL, NULL, ms < 0 ? NULL : &(struct timeval){0, ms * 1000});
	} else {
		int epoll = epoll_create1(0);
		struct epoll_event event = {.events = EPOLLIN};
		epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &event);
		epoll_wait(epoll, &event, 1, ms);
	}
}

// Asks the solution on descriptors 3 and 4 to double 21, and the one on 5 and 6
// to double the answer.
static int manage(void)
{
	int n = 21;
	for (int fd = 3; fd < 7; fd += 2) {
		char name[32];
		snprintf(name, sizeof name, "/dev/fd/%d", fd);
		FILE *to = fopen(name, "w");
		snprintf(name, sizeof name, "/dev/fd/%d", fd + 1);
		FILE *from = fopen(name, "r");
		if (!to || !from || fprintf(to, "%d\n", n) < 0 || fflush(to) || fscanf(from, "%d", &n) != 1)
			return 1;
	}
	printf("%d\n", n);
	return 0;
}

int main(int argc, char **argv)
{
	const char *part = argc > 1 ? argv[1] : "";
	const struct itimerspec later = {.it_value.tv_nsec = DELAY_MS * 1000000L};
	pthread_t thread;
	char c;
#define IS(name) (!strcmp(part, name))
	if (IS("manager"))
		return manage();
	if (IS("reject"))
		return 43;
	if (IS("crash-on-eof")) {
		while (read(0, &c, 1) > 0)
			;
		abort();
	}
	if (IS("unflushed")) {
		printf("question\n");
	} else if (IS("thread")) {
		pthread_create(&thread, NULL, hear, NULL);
		pthread_join(thread, NULL);
	} else if (IS("child")) {
		if (fork())
			wait(NULL);
	} else if (IS("untimed")) {
		wait_in(argv[2], -1);
	} else if (IS("timed")) {
		wait_in(argv[2], DELAY_MS);
		speak(0);
	} else if (IS("sleep")) {
		speak_later(NULL);
	} else if (IS("spin")) {
		while (clock() < CLOCKS_PER_SEC / 1000 * DELAY_MS)
			;
		speak(0);
	} else if (IS("sleeping-thread")) {
		pthread_create(&thread, NULL, speak_later, NULL);
	} else if (IS("timed-futex")) {
		pthread_create(&thread, NULL, hear, NULL);
		struct timespec until;
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec++;
		pthread_timedjoin_np(thread, NULL, &until);
		speak(0);
	} else if (IS("alarm")) {
		signal(SIGALRM, speak);
		ualarm(DELAY_MS * 1000, 0);
	} else if (IS("posix-timer")) {
		timer_t timer;
		signal(SIGUSR1, speak);
		timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, &timer);
		timer_settime(timer, 0, &later, NULL);
	} else if (IS("timerfd")) {
		int timer = timerfd_create(CLOCK_MONOTONIC, 0);
		timerfd_settime(timer, 0, &later, NULL);
		poll((struct pollfd[]){{0, POLLIN, 0}, {timer, POLLIN, 0}}, 2, -1);
		speak(0);
	} else if (IS("moved-output")) {
		int moved = dup(1);
		close(1);
		usleep(DELAY_MS * 1000);
		return write(moved, "x", 1) != 1;
	} else if (IS("stopped")) {
		raise(SIGSTOP);
	}
	hear(NULL);
}
