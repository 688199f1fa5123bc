// Looks at every second.
#include <cstdio>

int main() {
    long long a, b, t, flashes = 0;
    if (std::scanf("%lld %lld %lld", &a, &b, &t) != 3) return 1;
    for (long long s = 1; s <= t; s++) flashes += s % a == 0 || s % b == 0;
    std::printf("%lld\n", flashes);
}
