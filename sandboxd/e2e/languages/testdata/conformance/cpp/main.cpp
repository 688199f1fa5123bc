#include <fstream>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>
using namespace std;

long number(istream &in = cin) {
    long n = 0;
    in >> n;
    return n;
}

long depth(long n) {
    volatile long one = 1;
    return n ? depth(n - 1) + one : 0;
}

void recurse() { cout << depth(number()) << '\n'; }

void fail() {
    cout << 5 << endl;
    cout << vector<int>().at(1);
}

void exhaust() {
    cout << 5 << endl;
    cout << vector<char>(1L << 40, 1).data();
}

int main(int argc, char **argv) {
    ios::sync_with_stdio(false);
    string program = argv[argc - 1];
    if (program == "flood") {
        for (long n = number(); n > 0; n--) cout << "1234567\n";
        cout.flush();
        _Exit(0);
    } else if (program == "sum") {
        long sum = 0;
        for (long n = number(); n > 0; n--) sum += number();
        cout << sum << '\n';
    } else if (program == "reopen") {
        string line;
        ifstream("/dev/stdin") >> line;
        for (int i = 0; i < 2; i++) ofstream("/dev/stdout") << line << '\n';
    } else if (program == "recurse") {
        recurse();
    } else if (program == "recurse_thread") {
        thread(recurse).join();
    } else if (program == "churn") {
        vector<unique_ptr<long>> ring(10000);
        long n = number();
        for (long i = 0; i < n; i++) ring[i % 10000] = make_unique<long>(i);
        cout << *ring[(n - 1) % 10000] + 1 << '\n';
    } else if (program == "files") {
        ifstream in("input.txt");
        ofstream("output.txt") << number(in) + number(in) << '\n';
    } else if (program == "update") {
        fstream in("input.txt");
        cout << number(in) + number(in) << '\n';
    } else if (program == "thread_error") {
        thread(fail).join();
    } else if (program == "thread_memory") {
        thread(exhaust).join();
    } else if (program == "caught") {
        try {
            fail();
        } catch (const exception &error) {
            cerr << error.what() << '\n';
        }
    } else {
        abort();
    }
}
