// Takes 16 MiB in files that have no name, keeps them as argv[1] says, and waits.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { FILES = 16, FILE_BYTES = 1 << 20 };

static void require(int holds) {
	if (!holds)
		_exit(99);
}

static void send_file(int socket, int fd) {
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof fd)];
	} control = {.header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
	memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
	struct msghdr message = {
		.msg_iov = &(struct iovec){"x", 1}, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
	require(sendmsg(socket, &message, 0) == 1);
}

static int hoard(void *way) {
	static char data[FILE_BYTES];
	int pair[2];
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
	for (int i = 0; i < FILES; i++) {
		int unnamed = !strcmp(way, "unnamed");
		int fd = unnamed ? open(".", O_TMPFILE | O_RDWR, 0600) : open("file", O_CREAT | O_RDWR, 0600);
		require(fd >= 0 && (unnamed || unlink("file") == 0) && write(fd, data, sizeof data) == sizeof data);
		if (!strcmp(way, "map"))
			require(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0) != MAP_FAILED && close(fd) == 0);
		if (!strcmp(way, "send")) {
			send_file(pair[0], fd);
			close(fd);
		}
	}
	return pause();
}

int main(int argc, char **argv) {
	static _Alignas(16) char stack[1 << 16];
	require(argc == 2);
	if (strcmp(argv[1], "thread"))
		return hoard(argv[1]);
	// Without CLONE_FILES, its descriptors are not listed with the process's.
	require(clone(hoard, stack + sizeof stack, CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, argv[1]) > 0);
	return pause();
}
