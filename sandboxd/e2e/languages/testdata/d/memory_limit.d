void main() {
    long[][] kept;
    while (true) {
        kept ~= new long[1 << 17];
        kept[$ - 1][] = 1;
    }
}
