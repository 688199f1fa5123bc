#include <expected>
#include <iostream>
#include <string>

int main() {
  std::expected<std::size_t, int> five = 5uz;
  if (std::string("C++23").contains("23")) std::cout << *five << '\n';
}
