from resource import add

print(add(*map(int, input().split())))
