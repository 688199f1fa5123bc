# Finds the middle by averaging every section that is left.
low, high = 1, int(input())
while low < high:
    middle = sum(k for k in range(low, high + 1)) // (high - low + 1)
    print("?", middle, flush=True)
    if input() == "wet":
        low = middle + 1
    else:
        high = middle
print("!", low)
