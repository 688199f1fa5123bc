# Counts a second twice when both lighthouses flash in it.
a, b, t = map(int, input().split())
print(t // a + t // b)
