// Usage: call NR [ARG...] makes one system call and prints its result or -errno.
// "call i386" asks for its PID through the 32-bit entry point.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
#ifdef __x86_64__
	if (argc == 2 && strcmp(argv[1], "i386") == 0) {
		long nr = 20;
		__asm__ volatile("int $0x80" : "+a"(nr) : : "r8", "r9", "r10", "r11", "memory");
		return 0;
	}
#endif
	unsigned long a[7] = {0};
	for (int i = 1; i < argc && i <= 7; i++)
		a[i - 1] = strtoul(argv[i], NULL, 0);
	long result = syscall(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
	printf("%ld", result < 0 ? -errno : result);
	return 0;
}
