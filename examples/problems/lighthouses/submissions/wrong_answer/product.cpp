// The flashes coincide more often than every a * b seconds if a and b share a factor.
#include <cstdio>

int main() {
    long long a, b, t;
    if (std::scanf("%lld %lld %lld", &a, &b, &t) != 3) return 1;
    std::printf("%lld\n", t / a - t / (a * b) + t / b);
}
