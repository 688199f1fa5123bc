# Expects each number on a line of its own.
from math import gcd

a, b, t = int(input()), int(input()), int(input())
print(t // a + t // b - t // (a * b // gcd(a, b)))
