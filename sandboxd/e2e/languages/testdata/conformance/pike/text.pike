// Приветствие, 问候
// COMMENT
int main() {
  write("héllo, 世界: %s\n", Stdio.stdin->gets());
}
