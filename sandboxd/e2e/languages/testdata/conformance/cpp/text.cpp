#include <cstdio>

/* Приветствие, 问候 */
int main() {
	char line[100];
	// COMMENT
	printf("héllo, 世界: %s", fgets(line, sizeof line, stdin));
}
