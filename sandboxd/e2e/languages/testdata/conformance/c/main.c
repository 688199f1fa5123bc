#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long number(FILE *in) {
	long n;
	if (fscanf(in, "%ld", &n) != 1) abort();
	return n;
}

static long depth(long n) {
	volatile long one = 1;
	return n ? depth(n - 1) + one : 0;
}

static void *recurse(void *unused) {
	printf("%ld\n", depth(number(stdin)));
	return unused;
}

static void *fail(void *unused) {
	puts("5");
	fflush(stdout);
	abort();
	return unused;
}

static void in_thread(void *(*start)(void *)) {
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 20);
	pthread_create(&thread, &attributes, start, NULL);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
	const char *program = argv[argc - 1];
	if (!strcmp(program, "flood")) {
		for (long n = number(stdin); n > 0; n--) puts("1234567");
		fflush(stdout);
		_exit(0);
	} else if (!strcmp(program, "sum")) {
		long sum = 0;
		for (long n = number(stdin); n > 0; n--) sum += number(stdin);
		printf("%ld\n", sum);
	} else if (!strcmp(program, "reopen")) {
		char line[100];
		if (!fgets(line, sizeof line, fopen("/dev/stdin", "r"))) abort();
		for (int i = 0; i < 2; i++) {
			FILE *out = fopen("/dev/stdout", "w");
			fputs(line, out);
			fclose(out);
		}
	} else if (!strcmp(program, "recurse")) {
		recurse(NULL);
	} else if (!strcmp(program, "recurse_thread")) {
		in_thread(recurse);
	} else if (!strcmp(program, "churn")) {
		static void *ring[10000];
		long n = number(stdin);
		for (long i = 0; i < n; i++) {
			free(ring[i % 10000]);
			ring[i % 10000] = malloc(16 + i % 64);
		}
		printf("%ld\n", n);
	} else if (!strcmp(program, "files")) {
		if (!freopen("input.txt", "r", stdin) || !freopen("output.txt", "w", stdout)) abort();
		printf("%ld\n", number(stdin) + number(stdin));
	} else if (!strcmp(program, "update")) {
		FILE *in = fopen("input.txt", "r+");
		printf("%ld\n", number(in) + number(in));
	} else if (!strcmp(program, "thread_error")) {
		in_thread(fail);
	} else if (!strcmp(program, "caught")) {
		if (!fopen("absent", "r")) perror("absent");
		puts("5");
	} else {
		abort();
	}
}
