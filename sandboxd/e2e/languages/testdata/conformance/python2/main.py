import os
import sys
import threading
import traceback


def depth(n):
    return depth(n - 1) + 1 if n else 0


def in_thread(start):
    threading.stack_size(256 << 20)
    thread = threading.Thread(target=start)
    thread.start()
    thread.join()


def five():
    print 5
    sys.stdout.flush()


def recurse():
    print depth(input())


program = sys.argv[1]
if program == "flood":
    sys.stdout.write("1234567\n" * input())
    sys.stdout.flush()
    os._exit(0)
elif program == "sum":
    print sum(int(raw_input()) for _ in xrange(input()))
elif program == "reopen":
    line = open("/dev/stdin").readline()
    for _ in 1, 2:
        with open("/dev/stdout", "w") as out:
            out.write(line)
elif program == "recurse":
    recurse()
elif program == "recurse_thread":
    in_thread(recurse)
elif program == "churn":
    for i in xrange(input() + 1):
        chain = [i, i % 10000 and chain]
    print chain[0]
elif program == "files":
    print >>open("output.txt", "w"), sum(map(int, open("input.txt").read().split()))
elif program == "update":
    print sum(map(int, open("input.txt", "r+").read().split()))
elif program == "thread_error":
    in_thread(lambda: five() or 1 / 0)
elif program == "thread_memory":
    in_thread(lambda: five() or bytearray(1 << 40))
elif program == "caught":
    try:
        1 / 0
    except ZeroDivisionError:
        traceback.print_exc()
    five()
else:
    live, more = map(int, raw_input().split())
    if program == "array":
        kept = bytearray(live << 20)
    else:
        ring = [None] * (live * 64)
        for i in xrange((live + more) * 64):
            ring[i % len(ring)] = bytearray(16384)
    print "ok"
