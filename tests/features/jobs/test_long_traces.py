"""A memory trace is stored in 16 bytes a line, and gives the same answers as plain arrays."""

import tracemalloc

import numpy as np
import pytest

from tbdesk.features.jobs.analysis.memory import memory_figures
from tbdesk.formats.lines.collected import CollectedColumns
from tests.support.jobs import only, written


def trace_text(seconds, used, changes, marks):
    rows = enumerate(zip(seconds.tolist(), used.tolist(), changes.tolist(), strict=True))
    return "".join(f"{at} {size} {change}\n" + ("7\n" if row in marks else "") for row, (at, size, change) in rows)


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_changes_and_marks_come_back_from_every_piece(tmp_path, is_shuffled):
    rng = np.random.default_rng(0)
    times = np.sort(rng.integers(0, 20_000, 30_000))
    if is_shuffled:
        rng.shuffle(times[20_000:])
    changes = rng.choice([-512, 512, 1024], len(times))
    used = 10**9 + np.cumsum(changes) + 256 * (rng.random(len(times)) < 0.01)
    marks = sorted(rng.choice(len(times), 200, replace=False).tolist())
    trace = only(written(tmp_path, trace_text(times, used, changes, set(marks)), "a_output.txt"))
    order = np.argsort(times, kind="stable")
    assert (trace.used == used[order]).all() and (trace.changes() == changes[order]).all()
    assert (trace.marks == np.sort(times[marks]) / 1000).all()


def test_a_line_takes_a_third_of_53_bytes_and_the_average_is_exact(tmp_path):
    def peak_bytes(count):
        changes = np.tile([512, 1024, -512, -1024], count // 4)
        used = 4096 + np.cumsum(changes)
        path = written(tmp_path, trace_text(np.arange(count), used, changes, ()), f"{count}_output.txt")
        tracemalloc.start()
        try:
            assert memory_figures(only(path)) == pytest.approx((4096, 4864, 5632), abs=0.1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak_bytes(40_000)  # This imports the modules.
    # Spare room, up to an eighth, counts here, though the system provides it only when it is written.
    # The average needs 4 MB for its pieces, however long the trace is.
    assert peak_bytes(700_000) < 700_000 * 20 + 4_200_000


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_were_shown_never_change(seed):
    rng = np.random.default_rng(seed)
    collected, kept, shown = CollectedColumns(), np.empty((0, 2)), []
    for _ in range(200):
        rows = rng.integers(0, 2, (rng.integers(0, 4), 2)).astype(float)
        columns = {"numbers": rows, "objects": rows[:, 0].astype(object)}
        if rng.random() < 0.6:
            collected.append(columns)
            kept = np.concatenate([kept, rows])
        else:
            shown.append((collected.followed_by(columns), np.concatenate([kept, rows])))
    for columns, expected in shown:
        assert (columns["numbers"].tolist(), columns["objects"].tolist()) == (
            expected.tolist(),
            expected[:, 0].tolist(),
        )
