"""Runs openTSNE as a script of its own. It reads a `.npz` of the given size from its input, and prints JSON lines.

A process can be stopped at any moment, and never holds the window's interpreter. It imports nothing of tbdesk.
"""

import io
import json
import os
import sys
import threading

import numpy as np

_EARLY_ITERATIONS, _ITERATIONS = 250, 500
_REPORT_EVERY = 10
_ROWS_PER_LINE = 2000


def _end_with_parent() -> None:
    """Standard input stays open for as long as the parent lives."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    size = int(sys.argv[1])
    given = np.load(io.BytesIO(sys.stdin.buffer.read(size)))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from openTSNE import TSNE
    from openTSNE.initialization import jitter, rescale

    vectors, start, seed = given["vectors"], given["start"], int(given["seed"])
    done = 0

    def report(iteration: int, error: float, embedding: object) -> None:
        nonlocal done
        done += _REPORT_EVERY
        print(json.dumps({"progress": done / (_EARLY_ITERATIONS + _ITERATIONS)}), flush=True)

    tsne = TSNE(
        n_components=start.shape[1],
        perplexity=float(given["perplexity"]),
        early_exaggeration_iter=_EARLY_ITERATIONS,
        n_iter=_ITERATIONS,
        initialization=jitter(rescale(start), random_state=seed),
        negative_gradient_method="auto" if start.shape[1] == 2 else "bh",
        callbacks=report,
        callbacks_every_iters=_REPORT_EVERY,
        random_state=seed,
        n_jobs=1,  # With more threads, the same seed may give another result.
    )
    coordinates = np.asarray(tsne.fit(vectors))
    for row in range(0, len(coordinates), _ROWS_PER_LINE):
        print(json.dumps({"rows": coordinates[row : row + _ROWS_PER_LINE].tolist()}), flush=True)


if __name__ == "__main__":
    main()
