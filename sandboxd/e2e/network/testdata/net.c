// Carries out steps on the box's own loopback, and prints a line for each.
//
//	listen PORT      listen until the program ends
//	ask PORT TEXT    send TEXT, end the stream, and print the last line of the answer
//	tell PORT TEXT   send TEXT and close
//	hoard PORT N     fill up to N connections to itself, and print the MiB that they took
//	env NAME         print a variable
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char buffer[1 << 16];

static int open_port(const char *port, int listens) {
	struct sockaddr_in at = {.sin_family = AF_INET, .sin_port = htons(atoi(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	if (fd < 0)
		return -1;
	if (listens)
		return bind(fd, (void *)&at, sizeof at) < 0 || listen(fd, 1024) < 0 ? -1 : fd;
	return connect(fd, (void *)&at, sizeof at) < 0 ? -1 : fd;
}

static const char *say(const char *port, const char *text, int awaits) {
	int fd = open_port(port, 0);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		return strerrorname_np(errno);
	long length = 0, n = 0;
	shutdown(fd, SHUT_WR);
	while (awaits && (n = read(fd, buffer + length, sizeof buffer - 1 - length)) > 0)
		length += n;
	if (n < 0)
		return strerrorname_np(errno);
	close(fd);
	buffer[length - (length > 0 && buffer[length - 1] == '\n')] = 0;
	const char *last = strrchr(buffer, '\n');
	return !awaits ? "ok" : last ? last + 1 : buffer;
}

static long hoard(const char *port, int connections) {
	long total = 0, n;
	int listener = open_port(port, 1);
	while (connections--) {
		int fd = open_port(port, 0);
		if (fd < 0 || accept(listener, NULL, NULL) < 0)
			exit(99);
		while ((n = send(fd, buffer, sizeof buffer, MSG_DONTWAIT)) > 0)
			total += n;
	}
	return total >> 20;
}

int main(int argc, char **argv) {
	for (int i = 1; i < argc; i += 2) {
		const char *step = argv[i], *arg = argv[i + 1];
		if (!strcmp(step, "env"))
			puts(getenv(arg) ?: "unset");
		else if (!strcmp(step, "listen"))
			puts(open_port(arg, 1) < 0 ? strerrorname_np(errno) : "ok");
		else if (!strcmp(step, "hoard"))
			printf("%ld\n", hoard(arg, atoi(argv[++i + 1])));
		else
			puts(say(arg, argv[++i + 1], !strcmp(step, "ask")));
	}
}
