// Never ends. The counter is volatile so that the compiler keeps the loop.
int main() {
    for (volatile unsigned i = 0;; i = i + 1) {}
}
