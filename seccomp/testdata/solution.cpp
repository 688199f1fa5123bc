// Does what contest solutions do besides computing, and prints 42.
#include <sys/resource.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

int main() {
	rlimit stack;
	if (getrlimit(RLIMIT_STACK, &stack) != 0 || setrlimit(RLIMIT_STACK, &stack) != 0)
		return 1;
	std::random_device{}();
	std::thread([] { std::ofstream("answer.txt") << 42; }).join();
	std::this_thread::sleep_for(std::chrono::milliseconds(1));
	try {
		throw std::ifstream("answer.txt").rdbuf()->sgetc();
	} catch (int) {
		std::cout << std::ifstream("answer.txt").rdbuf();
	}
}
