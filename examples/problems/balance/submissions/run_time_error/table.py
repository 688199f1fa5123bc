# Keeps a table that is only big enough for the small group.
best = [[], [1]]
for k in range(2, 101):
    double = lambda half: [2 * weight for weight in best[half]]
    if k % 2 == 0:
        best.append(double(k // 2))
    else:
        best.append(min([1] + double(k // 2), [-1] + double(k // 2 + 1), key=len))

used = best[int(input())]
print(len(used))
print(*used)
