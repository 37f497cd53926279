"""Writes large tables of metrics, and times reading and following them.

python -m tests.benchmarks.big_tables tbdesk|read_csv|follow FILE prints the seconds, and the number of points.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

FOLLOWED_ROWS = 100


def written_table(folder, rows, columns):
    """With five columns of metrics, a row takes about 48 bytes."""
    path = folder / f"table-{rows}x{columns}" / "metrics.csv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(0)
        with (partial := path.with_suffix(".part")).open("w") as file:
            print("step", *(f"loss_{number}" for number in range(columns)), sep=",", file=file)
            for steps in np.array_split(np.arange(rows), 20):
                cells = np.column_stack([steps, random.random((len(steps), columns))])
                np.savetxt(file, cells, ["%d", *["%.5f"] * columns], ",")
        partial.rename(path)
    return path


def with_tbdesk(path):
    import tbdesk.formats.metrics.cursor  # noqa: F401  Neither side's imports are timed.
    from tbdesk.logs import Logs

    start = time.perf_counter()
    logs = Logs(path, cache=False)
    return time.perf_counter() - start, len(logs.scalars())


def with_pandas(path):
    import pandas as pd

    start = time.perf_counter()
    frame = pd.read_csv(path)
    return time.perf_counter() - start, frame.size - len(frame)


def following(path):
    """Returns the processor time that one new row costs, and the number of points at the end."""
    import tbdesk

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(path, folder))
        with copy.open() as file:
            width = file.readline().count(",")
        logs = tbdesk.load(copy)
        start = time.process_time()
        for row in range(FOLLOWED_ROWS):
            with copy.open("a") as file:
                print(10**9 + row, *[0.5] * width, sep=",", file=file)
            logs.reload()
        return (time.process_time() - start) / FOLLOWED_ROWS, width * len(logs.scalars(tags="^loss_0$"))


if __name__ == "__main__":
    print(*{"tbdesk": with_tbdesk, "read_csv": with_pandas, "follow": following}[sys.argv[1]](Path(sys.argv[2])))
