int main() { error("failed\n"); }
