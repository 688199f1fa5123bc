// Counts the pairs i < j with a[i] > a[j], with a Fenwick tree over ranks.
#include <algorithm>
#include <iostream>
#include <vector>

int main() {
    std::ios::sync_with_stdio(false);
    int n;
    std::cin >> n;
    std::vector<int> a(n);
    for (int &x : a) std::cin >> x;

    std::vector<int> sorted = a, tree(n + 1);
    std::sort(sorted.begin(), sorted.end());
    long long inversions = 0;
    for (int i = n - 1; i >= 0; i--) {
        int rank = std::lower_bound(sorted.begin(), sorted.end(), a[i]) - sorted.begin();
        for (int k = rank; k > 0; k -= k & -k) inversions += tree[k];
        for (int k = rank + 1; k <= n; k += k & -k) tree[k]++;
    }
    std::cout << inversions << '\n';
}
