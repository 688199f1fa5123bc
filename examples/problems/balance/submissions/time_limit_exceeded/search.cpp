// Tries both pans for every weight, and remembers nothing.
#include <cstdio>

static int fewest(long long n) {
    if (n <= 1) return n;
    if (n % 2 == 0) return fewest(n / 2);
    int right = fewest(n - 1), left = fewest(n + 1);
    return 1 + (right < left ? right : left);
}

int main() {
    long long n;
    if (std::scanf("%lld", &n) != 1) return 1;
    std::printf("%d\n", fewest(n));
    for (long long weight = 1; n != 0; n /= 2, weight *= 2) {
        if (n % 2 == 0) continue;
        int sign = fewest(n - 1) <= fewest(n + 1) ? 1 : -1;
        std::printf("%lld ", sign * weight);
        n -= sign;
    }
}
