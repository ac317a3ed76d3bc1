"""Makes synced writes under a lock until its input ends. Linux fails a write whose lock was lost."""

import fcntl
import os
import select
import sys
import time


def record(number):
    return b"%09d\n" % number


file = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_SYNC)
fcntl.lockf(file, fcntl.LOCK_EX)
print("locked", flush=True)
count, longest, ending = 0, 0, False
while not ending:
    ending = select.select([sys.stdin], [], [], 0.1)[0]
    start = time.monotonic()
    os.write(file, record(count))
    longest = max(longest, time.monotonic() - start)
    count += 1

os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
if os.pread(file, 1 << 24, 0) != b"".join(map(record, range(count))):
    sys.exit("what was read back differs")
os.close(file)
print(f"longest pause {longest:.1f}")
