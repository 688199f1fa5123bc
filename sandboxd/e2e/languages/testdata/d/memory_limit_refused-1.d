int main() {
    return (new byte[1L << 50])[7];
}
