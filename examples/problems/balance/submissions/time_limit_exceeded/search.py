# Tries both pans for every weight, and remembers nothing.
def best(n, weight):
    if n <= 1:
        return [weight] * n
    if n % 2 == 0:
        return best(n // 2, weight * 2)
    return min([weight] + best(n - 1, weight), [-weight] + best(n + 1, weight), key=len)


used = best(int(input()), 1)
print(len(used))
print(*used)
