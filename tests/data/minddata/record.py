"""Records the `slow-*` and `even` folders beside it. Needs MindSpore: python record.py [CASE ...]"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def sleeping(seconds):
    return lambda row: time.sleep(seconds) or row


def computing(row):
    np.sort(np.random.rand(600_000))
    return row


def source(ds, count, pause=0):
    def rows():
        for index in range(count):
            if pause:
                time.sleep(pause)
            yield (np.full(4, index, np.float32),)

    return ds.GeneratorDataset(rows, ["x"], shuffle=False, python_multiprocessing=False)


def mapped(data, *functions, workers=1):
    for function in functions:
        data = data.map(function, "x", num_parallel_workers=workers, python_multiprocessing=False)
    return data


def same(row):
    return row


def slow_batch(rows, info):
    time.sleep(0.04)
    return (rows,)


# Each gives a pipeline and the seconds that its consumer takes over a batch.
CASES = {
    "slow-first-map": lambda ds: (mapped(source(ds, 500), computing, same, same).batch(8), 0),
    "slow-last-map": lambda ds: (mapped(mapped(source(ds, 800), same), sleeping(0.008), workers=2).batch(8), 0),
    "slow-batch": lambda ds: (mapped(source(ds, 560), same).batch(8, per_batch_map=slow_batch, input_columns=["x"]), 0),
    "slow-before-shuffle": lambda ds: (mapped(source(ds, 500), sleeping(0.005)).shuffle(64).batch(8), 0),
    "slow-source": lambda ds: (mapped(source(ds, 250, 0.005), same).batch(8).repeat(2), 0),
    "slow-second-of-concat": lambda ds: ((source(ds, 80) + mapped(source(ds, 400), sleeping(0.007))).batch(8), 0),
    "slow-first-of-concat": lambda ds: ((mapped(source(ds, 400), sleeping(0.007)) + source(ds, 80)).batch(8), 0),
    "slow-two-maps": lambda ds: (mapped(source(ds, 400), sleeping(0.003), same, sleeping(0.008)).batch(8), 0),
    "slow-consumer": lambda ds: (mapped(source(ds, 800), sleeping(0.001)).batch(8), 0.03),
    "even": lambda ds: (mapped(source(ds, 800), *[sleeping(0.003)] * 3).batch(8), 0.025),
}


def record(case):
    import mindspore.dataset as ds
    from mindspore._c_dataengine import GlobalContext

    folder = Path(__file__).with_name(case)
    folder.mkdir(exist_ok=True)
    ds.config.set_monitor_sampling_interval(10)
    profiler = GlobalContext.profiling_manager()
    profiler.init()
    profiler.start()
    data, pause = CASES[case](ds)
    for _ in data.create_tuple_iterator(num_epochs=1, output_numpy=True):
        time.sleep(pause)
    profiler.stop()
    profiler.save(str(folder.resolve()))
    os._exit(0)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        record(sys.argv[1])
    for name in sys.argv[1:] or CASES:  # The profiler works once in a process.
        subprocess.run([sys.executable, __file__, name], check=True)
