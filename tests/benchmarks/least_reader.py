"""The least that a Python program must do to read event files with the kernel.

`python least_reader.py FOLDER SUMMARY_SIZE` shows what bounds `tbdesk info`. It verifies and packs every point on two
threads, and prints their number. It has no command line, cache, runs or other formats, and expects no damage.
"""

import os
import sys
import threading

from tbdesk.kernel import _native

PAGE_SIZE = 16 << 20
SUMMARY_SIZE = int(sys.argv[2])
paths = [os.path.join(folder, name) for folder, _, names in os.walk(sys.argv[1]) for name in names]
unread, counts = iter(paths), []


def count(columns):
    counts.append(sum(memoryview(columns.pack()[0]).cast("q")[:: SUMMARY_SIZE // 8]))


def work():
    buffer = memoryview(bytearray(1 << 20))
    for path in unread:
        with open(path, "rb", buffering=0) as file:
            size, columns = os.fstat(file.fileno()).st_size, _native.Columns(0, False)
            offset = page_start = 0
            while offset < size:
                file.seek(offset)
                offset += columns.scan(buffer[: file.readinto(buffer)], offset, min(size, page_start + PAGE_SIZE))
                if offset - page_start >= PAGE_SIZE or offset == size:
                    count(columns)
                    columns.clear(page_start := offset)


other = threading.Thread(target=work)
other.start()
work()
other.join()
print(sum(counts), flush=True)
os._exit(0)
