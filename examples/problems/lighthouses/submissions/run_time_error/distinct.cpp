// Asserts what the statement does not promise.
#include <cassert>
#include <cstdio>
#include <numeric>

int main() {
    long long a, b, t;
    if (std::scanf("%lld %lld %lld", &a, &b, &t) != 3) return 1;
    assert(a != b);
    std::printf("%lld\n", t / a - t / std::lcm(a, b) + t / b);
}
