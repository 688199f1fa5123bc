// Messages with descriptors, for the template and init.
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "box.h"

union control {
	struct cmsghdr align;
	char bytes[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
};

// Returns 0 once the other side is gone. A message that did not fit is an error.
ssize_t sbx_receive(int socket, void *buffer, size_t size, struct fds *fds)
{
	union control control;
	struct iovec data = {buffer, size};
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof control,
	};
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, 0));
	fds->count = 0;
	if (got <= 0)
		return got;
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
	if (rights) {
		fds->count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fd, CMSG_DATA(rights), fds->count * sizeof(int));
	}
	if (message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) {
		errno = EMSGSIZE;
		return -1;
	}
	return got;
}

// A failure here needs no handling: the other side is gone, or sees EOF next.
void sbx_send(int socket, const struct report *report, const int *fds, int count)
{
	union control control = {0};
	struct iovec data = {(void *)report, sizeof *report};
	struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
	if (count > 0) {
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
		control.align.cmsg_level = SOL_SOCKET;
		control.align.cmsg_type = SCM_RIGHTS;
		control.align.cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(&control.align), fds, count * sizeof(int));
	}
	TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
}

void sbx_set_error(struct report *report, const char *operation)
{
	report->error = errno ? errno : EPROTO;
	memcpy(report->operation, operation, strnlen(operation, sizeof report->operation - 1));
}

void sbx_send_error(int socket, const char *operation)
{
	struct report report = {0};
	sbx_set_error(&report, operation);
	sbx_send(socket, &report, NULL, 0);
}

int64_t sbx_now(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
