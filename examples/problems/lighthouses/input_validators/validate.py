import re
import sys

match = re.fullmatch(r"([1-9]\d*) ([1-9]\d*) ([1-9]\d*)\n", sys.stdin.read())
a, b, t = map(int, match.groups())
sys.exit(42 if max(a, b) <= 10**9 and t <= 10**18 else 43)
