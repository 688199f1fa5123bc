# Looks at every second.
a, b, t = map(int, input().split())
print(sum(s % a == 0 or s % b == 0 for s in range(1, t + 1)))
