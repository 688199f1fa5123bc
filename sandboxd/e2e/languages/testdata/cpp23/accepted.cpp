#include <iostream>
static_assert(__cplusplus > 202002L);
int main() { int a, b; std::cin >> a >> b; std::cout << a + b << "\n"; }
