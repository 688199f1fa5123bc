#include <stdio.h>
#include <stdlib.h>

int main(void) {
	int n;
	scanf("%d", &n);
	int *list = malloc(n * sizeof *list);
	for (int i = 0; i < n; i++) scanf("%d", &list[i]);
	while (n--) printf("%d ", list[n]);
	free(list);
}
