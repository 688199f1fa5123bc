#include <cstdio>

int main() {
    int low = 1, high;
    if (std::scanf("%d", &high) != 1) return 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        std::printf("? %d\n", middle);
        std::fflush(stdout);
        char reply[4];
        if (std::scanf("%3s", reply) != 1) return 1;
        if (reply[0] == 'w') low = middle + 1;
        else high = middle;
    }
    std::printf("! %d\n", low);
}
