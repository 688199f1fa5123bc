// Приветствие, 问候
// COMMENT
#include <stdio.h>

int main(void) {
  char line[100];
  printf("héllo, 世界: %s", fgets(line, sizeof line, stdin));
}
