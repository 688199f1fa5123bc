# Only powers of two exist as weights.
print(1)
print(input())
