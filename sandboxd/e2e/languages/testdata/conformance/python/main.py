import os
import sys
import threading
import traceback


def flood():
    sys.stdout.write("1234567\n" * int(input()))
    sys.stdout.flush()
    os._exit(0)


def total():
    print(sum(int(sys.stdin.readline()) for _ in range(int(input()))))


def reopen():
    line = open("/dev/stdin").readline()
    for _ in range(2):
        with open("/dev/stdout", "w") as out:
            out.write(line)


def depth(n):
    return depth(n - 1) + 1 if n else 0


def recurse():
    sys.setrecursionlimit(10**6)
    print(depth(int(input())))


def in_thread(target):
    threading.stack_size(256 << 20)
    thread = threading.Thread(target=target)
    thread.start()
    thread.join()


def churn():
    n, chain = int(input()), None
    for i in range(n):
        chain = [i, chain if i % 10000 else None]
    print(chain[0] + 1)


def files():
    a, b = map(int, open("input.txt").read().split())
    with open("output.txt", "w") as out:
        print(a + b, file=out)


def update():
    print(sum(map(int, open("input.txt", "r+").read().split())))


def fail():
    print(5, flush=True)
    return 1 // 0


def exhaust():
    print(5, flush=True)
    return [0] * (1 << 37)


def caught():
    try:
        fail()
    except ZeroDivisionError:
        traceback.print_exc()


def garbage(per_mib=64):
    live, more = map(int, input().split())
    ring = [None] * (live * per_mib)
    for i in range((live + more) * per_mib):
        ring[i % len(ring)] = [i] * ((1 << 17) // per_mib)
    print("ok")


def array():
    live, _ = map(int, input().split())
    cells = [1] * (live << 17)
    print("ok" if cells[-1] else "")


{
    "flood": flood, "sum": total, "reopen": reopen, "recurse": recurse, "churn": churn, "files": files,
    "update": update, "caught": caught, "garbage": garbage, "array": array,
    "large_garbage": lambda: garbage(1),
    "recurse_thread": lambda: in_thread(recurse),
    "thread_error": lambda: in_thread(fail),
    "thread_memory": lambda: in_thread(exhaust),
}[sys.argv[1]]()
