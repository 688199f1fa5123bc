// Takes steps from its arguments, and prints how each went. A name that begins with @ is abstract.
#define _GNU_SOURCE
#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int step(int listens, const char *name)
{
	struct sockaddr_un local = {AF_UNIX};
	struct sockaddr_in tcp = {AF_INET, htons(atoi(name)), {htonl(INADDR_LOOPBACK)}};
	strncpy(local.sun_path, name, sizeof local.sun_path - 1);
	if (name[0] == '@')
		local.sun_path[0] = 0;
	struct sockaddr *address = tcp.sin_port ? (void *)&tcp : (void *)&local;
	socklen_t size = tcp.sin_port ? sizeof tcp : sizeof local.sun_family + strlen(name);
	int fd = socket(address->sa_family, SOCK_STREAM, 0);
	return fd < 0 || (listens ? bind(fd, address, size) || listen(fd, 4) : connect(fd, address, size));
}

int main(int argc, char **argv)
{
	// The second of two steps passes on what the first has said, while that still listens.
	int first = argc > 2 && !strcmp(argv[1], "0"), second = argc > 2 && !strcmp(argv[1], "1");
	char said[64];
	if (first && !freopen(argv[2], "w", stdout))
		return 1;
	if (second && fgets(said, sizeof said, fopen(argv[2], "r")))
		fputs(said, stdout);
	for (int i = first || second ? 3 : 1; i + 1 < argc; i += 2) {
		int listens = !strcmp(argv[i], "listen");
		if (!(listens ? second : first))
			printf("%s ", step(listens, argv[i + 1]) ? strerrorname_np(errno) : "ok");
	}
	puts("");
	fflush(stdout);
	// More than the FIFO holds keeps the first alive until the second has ended.
	signal(SIGPIPE, SIG_IGN);
	if (first)
		printf("%*s", 2 << 20, "");
}
