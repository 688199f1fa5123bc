// Usage: interact INPUT ANSWER FEEDBACK_DIR, joined to the solution by its standard streams.
// Exits with 42 to accept and 43 to reject.
#include <cstdio>
#include <cstdlib>

static const char *feedback_dir;

[[noreturn]] static void reject(const char *why) {
    char path[4096];
    std::snprintf(path, sizeof path, "%s/judgemessage.txt", feedback_dir);
    std::FILE *file = std::fopen(path, "w");
    if (!file || std::fprintf(file, "%s\n", why) < 0 || std::fclose(file) != 0) std::exit(1);
    std::exit(43);
}

int main(int argc, char **argv) {
    if (argc < 4) return 1;
    feedback_dir = argv[3];
    std::FILE *input = std::fopen(argv[1], "r");
    long long n, leak;
    if (!input || std::fscanf(input, "%lld %lld", &n, &leak) != 2) return 1;

    std::printf("%lld\n", n);
    for (int probes = 1;; probes++) {
        std::fflush(stdout);
        char kind;
        long long k;
        if (std::scanf(" %c %18lld", &kind, &k) != 2 || (kind != '?' && kind != '!'))
            reject("expected a probe or an answer");
        if (k < 1 || k > n) reject("there is no such section");
        if (kind == '!') {
            if (k != leak) reject("that section does not leak");
            if (std::scanf(" %c", &kind) == 1) reject("the output goes on after the answer");
            return 42;
        }
        if (probes > 30) reject("more than 30 probes");
        std::puts(k < leak ? "wet" : "dry");
    }
}
