#include <cstdio>

int main() {
    long long n, used[64];
    int count = 0;
    if (std::scanf("%lld", &n) != 1) return 1;
    for (long long weight = 1; n != 0; n /= 2, weight *= 2) {
        if (n % 2 == 0) continue;
        int sign = 2 - n % 4;  // leaves a multiple of four, so the next weight is not needed
        used[count++] = sign * weight;
        n -= sign;
    }
    std::printf("%d\n", count);
    for (int i = 0; i < count; i++) std::printf("%lld ", used[i]);
}
