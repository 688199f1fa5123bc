int main() { for (int i;; i = !i); }
