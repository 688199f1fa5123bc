// Tries only the weights that fit in an int.
#include <cstdio>

int main() {
    long long n, used[64];
    int count = 0;
    if (std::scanf("%lld", &n) != 1) return 1;
    for (int bit = 0; bit < 31; bit++, n /= 2) {
        if (n % 2 == 0) continue;
        int sign = 2 - n % 4;
        used[count++] = sign * (1 << bit);
        n -= sign;
    }
    std::printf("%d\n", count);
    for (int i = 0; i < count; i++) std::printf("%lld ", used[i]);
}
