// Usage: check INPUT ANSWER FEEDBACK_DIR < OUTPUT. Exits with 42 to accept and 43 to reject.
#include <cstdio>
#include <cstdlib>
#include <cstring>

static const char *feedback_dir;

static void feedback(const char *name, const char *text) {
    char path[4096];
    std::snprintf(path, sizeof path, "%s/%s", feedback_dir, name);
    std::FILE *file = std::fopen(path, "w");
    if (!file || std::fprintf(file, "%s\n", text) < 0 || std::fclose(file) != 0) std::exit(1);
}

[[noreturn]] static void reject(const char *why) {
    feedback("judgemessage.txt", why);
    std::exit(43);
}

// A number too large for the type becomes its largest value, which no caller accepts.
static long long read_number(std::FILE *file) {
    char token[32], *end;
    if (std::fscanf(file, "%31s", token) != 1) reject("the output ends too early");
    long long number = std::strtoll(token, &end, 10);
    if (end == token || *end != '\0' || std::strlen(token) > 20) reject("expected an integer");
    return number;
}

int main(int argc, char **argv) {
    if (argc < 4) return 1;
    feedback_dir = argv[3];
    std::FILE *input = std::fopen(argv[1], "r"), *answer = std::fopen(argv[2], "r");
    long long n, fewest;
    if (!input || std::fscanf(input, "%lld", &n) != 1) return 1;
    if (!answer || std::fscanf(answer, "%lld", &fewest) != 1) return 1;

    long long count = read_number(stdin);
    if (count < 1 || count > 100) reject("the number of weights is not from 1 to 100");
    __int128 sum = 0;
    for (int i = 0; i < count; i++) {
        long long weight = read_number(stdin);
        if (weight < -(1LL << 60) || weight > 1LL << 60 || __builtin_popcountll(std::llabs(weight)) != 1)
            reject("there is no such weight");
        sum += weight;
    }
    char extra;
    if (std::scanf(" %c", &extra) == 1) reject("the output goes on after the last weight");
    if (sum != n) reject("the balance is not level");
    if (count < fewest) return 1;  // The answer file is wrong.
    if (count > fewest) feedback("judgemessage.txt", "level, but fewer weights would do");
    feedback("score_multiplier.txt", count > fewest ? "0.5" : "1");
    return 42;
}
