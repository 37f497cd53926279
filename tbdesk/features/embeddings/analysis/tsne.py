"""t-SNE, which needs the optional library openTSNE."""

import importlib.util
import io
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import numpy as np

from tbdesk.features.embeddings.options import ProjectionSettings
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats

INPUT_DIMENSIONS = 50
"""Vectors are first reduced to this many principal components, as is usual."""
MIN_POINTS, MAX_POINTS = 5, 200_000
_SCRIPT = os.path.join(os.path.dirname(__file__), "tsne_process.py")
_WAIT_SECONDS = 0.05


class TsneError(Exception):
    """The message is a whole sentence."""


def why_no_tsne() -> str:
    """Returns what the user can do if the library is missing, and otherwise an empty string."""
    if getattr(sys, "frozen", False):
        return "t-SNE is not part of the packaged app; install tbdesk with pip, and add: pip install openTSNE"
    if not importlib.util.find_spec("openTSNE"):
        return "t-SNE needs the optional extra `tsne`; add it with: pip install openTSNE"
    return ""


def usable_perplexity(perplexity: float, points: int) -> float:
    """The method looks at three times as many neighbours as the perplexity."""
    return min(perplexity, (points - 1) / 3)


def run_tsne(
    vectors: Floats, start: Floats, settings: ProjectionSettings, report: Callable[[float], None]
) -> Pausable[Floats]:
    """`start` has the first places. Closing the generator ends the work at once. Raises TsneError."""
    if cause := why_no_tsne():
        raise TsneError(cause)
    if not MIN_POINTS <= len(vectors) <= MAX_POINTS:
        raise TsneError(f"t-SNE needs from {MIN_POINTS} to {MAX_POINTS:,} points")
    if not start[:, 0].std():
        raise TsneError("t-SNE needs points that differ")
    perplexity = usable_perplexity(settings.perplexity, len(vectors))
    given = io.BytesIO()
    np.savez(given, vectors=vectors / start[:, 0].std(), start=start, perplexity=perplexity, seed=settings.seed)
    try:
        with tempfile.TemporaryFile() as errors:
            rows = yield from _run_script(given.getbuffer(), errors, report)
            if len(rows) != len(vectors):
                errors.seek(0)
                last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise TsneError(f"t-SNE failed: {last_line or 'its process was ended'}")
    except OSError as error:
        raise TsneError(f"t-SNE could not be started: {error}") from None
    return rows


def _run_script(given: memoryview, errors: IO[bytes], report: Callable[[float], None]) -> Pausable[Floats]:
    # With -P, the script's neighbours cannot hide the libraries that it imports.
    command = [sys.executable, "-P", _SCRIPT, str(len(given))]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
    lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
    threading.Thread(target=_exchange, args=(process, given, lines), name="tbdesk-tsne", daemon=True).start()
    blocks: list[Floats] = []
    try:
        while True:
            yield
            try:
                line = lines.get(timeout=_WAIT_SECONDS)
            except queue.Empty:
                continue
            if line is None:
                return np.concatenate(blocks) if blocks else np.empty((0, 0))
            message = json.loads(line) if line.startswith(b"{") and line.endswith(b"\n") else {}
            if "rows" in message:
                blocks.append(np.array(message["rows"], float))
            elif "progress" in message:
                report(message["progress"])
    finally:
        process.kill()
        process.wait()


def _exchange(process: subprocess.Popen[bytes], given: memoryview, lines: queue.SimpleQueue[bytes | None]) -> None:
    """Sends the input, and passes on each line of the output and then None. It may block, so it has its own thread."""
    assert process.stdin and process.stdout
    with suppress(OSError), process.stdout, process.stdin:  # The process may be ended before it has read everything.
        process.stdin.write(given)
        process.stdin.flush()
        for line in process.stdout:
            lines.put(line)
    lines.put(None)
