# Probes one section after the other, and runs out of probes.
for k in range(1, int(input()) + 1):
    print("?", k, flush=True)
    if input() == "dry":
        print("!", k)
        break
