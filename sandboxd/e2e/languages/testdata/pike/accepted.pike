int main() {
  sscanf(Stdio.stdin->gets(), "%d %d", int a, int b);
  write("%d\n", a + b);
}
