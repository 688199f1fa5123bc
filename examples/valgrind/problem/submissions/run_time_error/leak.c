#include <stdio.h>
#include <stdlib.h>

static void reverse(int left) {
	if (left == 0) return;
	int *value = malloc(sizeof *value);
	scanf("%d", value);
	reverse(left - 1);
	printf("%d ", *value);
}

int main(void) {
	int n;
	scanf("%d", &n);
	reverse(n);
}
