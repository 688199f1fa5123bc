// Gives up on the large group.
#include <cassert>
#include <cstdio>

int main() {
    long long n;
    if (std::scanf("%lld", &n) != 1) return 1;
    assert(n <= 100);
    long long right = (3 * n & ~n) >> 1, left = (n & ~(3 * n)) >> 1;
    std::printf("%d\n", __builtin_popcountll(right | left));
    for (int weight = 1; weight <= 128; weight *= 2) {
        if ((right | left) & weight) std::printf("%d ", right & weight ? weight : -weight);
    }
}
