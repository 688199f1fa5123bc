#include <iostream>
static_assert(__cplusplus == 201703L);
int main() { int a, b; std::cin >> a >> b; std::cout << a + b << "\n"; }
