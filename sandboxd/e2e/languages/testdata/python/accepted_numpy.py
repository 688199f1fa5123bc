import os

import numpy

square = numpy.ones((200, 200))
assert (square @ square)[0, 0] == 200 and len(os.listdir("/proc/self/task")) == 1
print(numpy.array(input().split(), dtype=int).sum())
