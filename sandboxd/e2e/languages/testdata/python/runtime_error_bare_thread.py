import _thread
import time

started = []
_thread.start_new_thread(lambda: started.append(1) or 1 / 0, ())
while not started or _thread._count():
    time.sleep(0.01)
