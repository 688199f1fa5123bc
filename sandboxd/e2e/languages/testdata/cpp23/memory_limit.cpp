int main() { volatile char *p = new char[1 << 29]; for (int i = 0; i < 1 << 29; i += 4096) p[i] = 1; }
