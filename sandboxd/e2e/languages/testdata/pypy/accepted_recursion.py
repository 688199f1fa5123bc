def down(n):
    return down(n - 1) if n else 5


print(down(100000))
