"""A real trace, repeated to a gigabyte: `big_trace write|tbdesk|json PATH [REAL]`. The readers print their cost."""

import gzip
import json
import re
import sys
import time
from pathlib import Path

from tests.benchmarks.sizes import SCALE

_NUMBERS = re.compile(r'("(?:ts|correlation|id)": ?)([0-9]+)')


def write(path, real):
    """Each copy follows the last in time, and has different ids."""
    head, opening, rest = gzip.decompress(Path(real).read_bytes()).decode().partition('"traceEvents": [')
    parts = _NUMBERS.split(rest[: rest.rindex("]")].rstrip())
    keys, numbers = parts[1::3], list(map(int, parts[2::3]))
    times = [number for key, number in zip(keys, numbers, strict=True) if "ts" in key]
    length = max(times) - min(times) + 1000
    shifts = [length if "ts" in key else 10**7 for key in keys]
    with Path(path).open("w") as file:
        file.write(head + opening)
        for copy in range(SCALE * 10**9 // len(rest) + 1):
            parts[2::3] = [str(number + copy * shift) for number, shift in zip(numbers, shifts, strict=True)]
            if copy:
                file.write(",")
            file.write("".join(parts))
        file.write("]}")


def read(reader, path):
    from tbdesk.features.traces.analysis.trace import load_trace
    from tbdesk.features.traces.files import TraceFile

    begun = time.perf_counter()
    if reader == "json":
        with Path(path).open() as file:
            loaded = json.load(file)
        events = len(loaded["traceEvents"])
    else:
        loaded = load_trace(TraceFile(path, path, Path(path).stat().st_size, 0))
        events = loaded.raw.facts["event_count"]
    seconds = time.perf_counter() - begun
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(json.dumps({"seconds": seconds, "events": events, "mb": int(peak) * 1024 / 1e6}), flush=True)
    return loaded


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(*sys.argv[2:])
    else:
        read(*sys.argv[1:])
