# The recursion has no base case.
def best(n, weight):
    sign = 2 - n % 4 if n % 2 else 0
    return [sign * weight] * abs(sign) + best((n - sign) // 2, weight * 2)


used = best(int(input()), 1)
print(len(used))
print(*used)
