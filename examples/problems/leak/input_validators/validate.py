import re
import sys

n, leak = map(int, re.fullmatch(r"([1-9]\d*) ([1-9]\d*)\n", sys.stdin.read()).groups())
sys.exit(42 if leak <= n <= 10**9 else 43)
