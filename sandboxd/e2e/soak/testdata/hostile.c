// Attacks the limit that its argument names.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char block[65536] = "x";

int main(int argc, char **argv) {
	const char *kind = argc > 1 ? argv[1] : "";
	if (!strcmp(kind, "fork loop")) {
		// Once forks are refused it spins, or the kernel's memory for the refused ones could pile up.
		for (;;)
			if (fork() < 0)
				for (volatile int i = 0; i < 100000; i++) {}
	} else if (!strcmp(kind, "40 GB allocation")) {
		volatile char *p = mmap(0, 40L << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		for (long i = 0; i < 40L << 30; i += 4096) p[i] = 1;
	} else if (!strcmp(kind, "disk filler")) {
		int fd = creat("/tmp/fill", 0600);
		while (write(fd, block, sizeof block) > 0) {}
		return errno;
	} else if (!strcmp(kind, "output flood")) {
		for (;;) block[0] = write(1, block, sizeof block);
	} else if (!strcmp(kind, "endless loop")) {
		for (;;) {}
	}
	return 1;
}
