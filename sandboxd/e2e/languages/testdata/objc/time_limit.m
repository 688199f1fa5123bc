int main(void) {
  for (;;) {}
}
