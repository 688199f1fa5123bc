#include <stdlib.h>
int main(void) { volatile char *p = malloc(1 << 29); for (int i = 0; i < 1 << 29; i += 4096) p[i] = 1; }
