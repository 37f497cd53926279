"""Times formulas over 10 million points, and the same expressions in NumPy: `formulas FOLDER [STEPS]`.

Each result has tbdesk's time from the loaded log, NumPy's from the same, and NumPy's from ready float64 arrays.
"""

import gc
import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np

from tbdesk.expressions.formulas import parse_formulas
from tbdesk.model.chunks import values_of
from tbdesk.model.formulas import Formula
from tbdesk.runs.derived.formulas import FormulaInputs, with_formulas
from tests.benchmarks.make_logdirs import Workload, write_run
from tests.support.reading import only_run

A, B = "group000/metric0", "group000/metric1"


def rolling_mean(x, n):
    sums = np.cumsum(x)
    return np.concatenate([sums[:n] / np.arange(1, n + 1), (sums[n:] - sums[:-n]) / n])


EXPRESSIONS = {
    "exp({a})": lambda a, b: np.exp(a),
    "{a} - {b}": lambda a, b: a - b,
    "{a} / batch_size": lambda a, b: a / 32,
    "sqrt(abs({a} - {b})) * 2 + 1": lambda a, b: np.sqrt(np.abs(a - b)) * 2 + 1,
    "cumsum({a})": lambda a, b: np.cumsum(a),
    "rolling_mean({a}, 100)": lambda a, b: rolling_mean(a, 100),
}


def timed(work, *arguments):
    gc.collect()
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def arrays_of(run, tags):
    return [run.segments[0].scalars[tag].values for tag in tags]


def measure(folder, steps):
    path = folder / f"formulas{steps}" / "events.out.tfevents.1700000000.host"
    if not path.exists():
        write_run(path, Workload(runs=1, tags=2, steps=steps), steps, seed=0)
    run = only_run(path.parent)
    a, b = arrays_of(run, (A, B))
    results = {}
    for template, in_numpy in EXPRESSIONS.items():
        parsed = parse_formulas([Formula("f", template.format(a=A, b=B))], run.scalar_tags)
        ours, reading, theirs = [], [], []
        tags = [tag for tag, mark in ((A, "{a}"), (B, "{b}")) if mark in template]
        for _ in range(7):
            extended = expected = None  # While a result exists, tbdesk would use it again.
            seconds, (extended, _) = timed(with_formulas, run, parsed, FormulaInputs({"batch_size": 32}, False))
            ours.append(seconds)
            reading.append(timed(arrays_of, run, tags)[0])
            seconds, expected = timed(in_numpy, a, b)
            theirs.append(seconds)
        np.testing.assert_allclose(values_of(extended.segments[0].scalars["f"].chunks), expected, 1e-6)
        cost, read, peer = map(statistics.median, (ours, reading, theirs))
        results[template.format(a="a", b="b")] = cost, read + peer, peer
    return results


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10_000_000)))
