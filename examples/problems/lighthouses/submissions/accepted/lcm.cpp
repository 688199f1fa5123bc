#include <cstdio>
#include <numeric>

int main() {
    long long a, b, t;
    if (std::scanf("%lld %lld %lld", &a, &b, &t) != 3) return 1;
    std::printf("%lld\n", t / a - t / std::lcm(a, b) + t / b);
}
