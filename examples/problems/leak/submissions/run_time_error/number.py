# Takes the reply for a number.
low, high = 1, int(input())
while low < high:
    middle = (low + high) // 2
    print("?", middle, flush=True)
    if int(input()):
        low = middle + 1
    else:
        high = middle
print("!", low)
