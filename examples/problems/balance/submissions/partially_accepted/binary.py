# Uses the right pan only: level, but not always with the fewest weights.
n = int(input())
used = [1 << bit for bit in range(61) if n >> bit & 1]
print(len(used))
print(*used)
