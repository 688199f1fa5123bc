#include <stdio.h>
static int down(int n) { volatile char pad[64] = {0}; return n ? down(n - 1) + pad[0] : 5; }
int main(void) { printf("%d\n", down(1000000)); }
