"""Ranks of 30 MB, made from 8 real ones: `many_ranks write FOLDER COUNT REAL` or `many_ranks hta FOLDER`.

HolisticTraceAnalysis runs in an environment of its own, so this module must not import tbdesk.
"""

import gzip
import json
import re
import sys
from pathlib import Path

_COPIES = 34
"""This makes about 30 MB."""
_METADATA = re.compile(r'\{[^{}]*"ph": "M"[^{}]*\{[^{}]*\}\s*\},')
_NUMBERS = re.compile(r'("(?:ts|correlation|id|External id)": ?|ProfilerStep#)([0-9]+)')
_STEP_MICROSECONDS = 40_000


def write(folder, count, real):
    """Each rank repeats the step of a real rank. The copies follow each other in time, and have different ids."""
    folder.mkdir(parents=True)
    for first, path in enumerate(sorted(Path(real).glob("*.gz"))[:count]):
        head, opening, rest = gzip.decompress(path.read_bytes()).decode().partition('"traceEvents": [')
        parts = _NUMBERS.split(rest[: rest.rindex("]")].rstrip())
        numbers = list(map(int, parts[2::3]))
        shifts = [_STEP_MICROSECONDS if '"ts"' in key else 1 if "#" in key else 10**6 for key in parts[1::3]]
        copies = []
        for copy in range(_COPIES):
            parts[2::3] = [str(number + copy * shift) for number, shift in zip(numbers, shifts, strict=True)]
            copies.append(_METADATA.sub("", "".join(parts)) if copy else "".join(parts))
        events = ",".join(copies)
        for rank in range(first, count, 8):
            own_head = re.sub(r'"rank": ?[0-9]+, "world_size": ?8', f'"rank": {rank}, "world_size": {count}', head)
            (folder / f"worker{rank}.pt.trace.json").write_text(f"{own_head}{opening}{events}]}}")


def hta(folder):
    """Prints each rank's compute time in microseconds."""
    from hta.trace_analysis import TraceAnalysis

    analysis = TraceAnalysis(trace_dir=folder, include_last_profiler_step=True)
    table = analysis.get_temporal_breakdown(visualize=False).sort_values("rank")
    print(json.dumps(table["compute_time(us)"].tolist()))


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
    else:
        hta(sys.argv[2])
