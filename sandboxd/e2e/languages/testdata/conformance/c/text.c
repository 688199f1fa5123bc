#include <stdio.h>

/* Приветствие, 问候 */
int main(void) {
	char line[100];
	// COMMENT
	printf("héllo, 世界: %s", fgets(line, sizeof line, stdin));
}
