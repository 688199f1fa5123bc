n, weight, used = int(input()), 1, []
while n:
    if n % 2:
        sign = 2 - n % 4  # leaves a multiple of four, so the next weight is not needed
        used.append(sign * weight)
        n -= sign
    n //= 2
    weight *= 2
print(len(used))
print(*used)
