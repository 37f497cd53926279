"""Checks and keeps what a plugin finds in a file. A wrong argument raises an error at the plugin's own line."""

import hashlib
import math
import reprlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tbdesk.formats.configs.flattening import flattened
from tbdesk.formats.growing import GrowingSegment
from tbdesk.model.problem import Problem
from tbdesk.model.run import Segment
from tbdesk.model.text import counted, encodable_text
from tbdesk.storage import headroom

_MAX_PROBLEMS = 20
_MAX_TEXT_LENGTH = 1000
_CALLS_PER_CHECK = 2000
_WHOLE_NUMBERS = (int, np.integer)
_NUMBERS = (float, int, np.floating, np.integer)


class CollectedRun:
    def __init__(self) -> None:
        self.hparams: dict[str, Any] = {}
        self.points: defaultdict[str, tuple[array[int], array[float], array[float]]]
        """The steps, wall times and values of each tag."""
        self.points = defaultdict(lambda: (array("q"), array("d"), array("d")))

    def digest(self) -> bytes:
        sizes = {tag: len(steps) for tag, (steps, _, _) in self.points.items()}
        digest = hashlib.blake2b(ascii((self.hparams, sizes)).encode())
        for columns in self.points.values():
            for column in columns:
                digest.update(column)
        return digest.digest()

    def segment(self, path: str) -> Segment:
        segment = GrowingSegment(path)
        for tag, (steps, times, values) in self.points.items():
            segment.append(encodable_text(tag), np.asarray(steps), np.asarray(times), np.asarray(values))
        return segment.segment(self.hparams)


class CheckingCollector:
    """Implements RunCollector."""

    def __init__(self, path: str, check_in: Callable[[], None]) -> None:
        """`check_in` is called now and then. It lets the GUI thread run, and raises if nobody needs the result."""
        self.runs: defaultdict[str, CollectedRun] = defaultdict(CollectedRun)
        self.interruption: Exception | None = None
        """Why tbdesk has ended the reading. It is kept here, as the plugin may catch the exception."""
        self._path = path
        self._check_in = check_in
        self._calls = 0
        self._problems: list[Problem] = []
        self._unlisted_problems = 0

    def add_scalar(self, tag: str, value: float, step: int, *, wall_time: float | None = None, run: str = "") -> None:
        self._count_call()
        if not _is_text(tag) or not tag:
            raise _refusal("tag", tag, f"a text of 1 to {_MAX_TEXT_LENGTH:,} characters")
        if not isinstance(value, _NUMBERS):
            raise _refusal("value", value, "a number")
        if not isinstance(step, _WHOLE_NUMBERS) or not -(2**63) <= int(step) < 2**63:
            raise _refusal("step", step, "a whole number of at most 64 bits")
        if wall_time is not None and not (isinstance(wall_time, _NUMBERS) and math.isfinite(wall_time)):
            raise _refusal("wall_time", wall_time, "a finite number or None")
        value = float(value)  # It may overflow, and the three columns must keep the same length.
        steps, times, values = self._run(run).points[tag]
        steps.append(step)
        times.append(math.nan if wall_time is None else wall_time)
        values.append(value)

    def add_hparams(self, hparams: Mapping[str, object], *, run: str = "") -> None:
        self._count_call()
        if not isinstance(hparams, Mapping):
            raise _refusal("hparams", hparams, "a dict")
        messages: list[str] = []
        added = flattened(_plain(hparams), "", messages)
        self._run(run).hparams |= added
        for message in messages:
            self.add_problem(f"hyperparameters: {message}")

    def add_problem(self, message: str, *, line: int | None = None, offset: int | None = None) -> None:
        self._count_call()
        if not isinstance(message, str):
            raise _refusal("message", message, "a text")
        message = encodable_text(message[:_MAX_TEXT_LENGTH])
        for name, number in (("line", line), ("offset", offset)):
            if number is not None and not (isinstance(number, _WHOLE_NUMBERS) and 0 <= number < 2**63):
                raise _refusal(name, number, "a whole number from 0 up, or None")
        if line is not None:
            message = f"line {line:,}: {message}"
        elif offset is not None:
            message = f"byte {offset:,}: {message}"
        if len(self._problems) < _MAX_PROBLEMS:
            self._problems.append(Problem(self._path, message, None if offset is None else int(offset)))
        else:
            self._unlisted_problems += 1

    def problems(self) -> list[Problem]:
        if not self._unlisted_problems:
            return self._problems
        return [*self._problems, Problem(self._path, f"it has {counted(self._unlisted_problems, 'more problem')}")]

    def _run(self, name: str) -> CollectedRun:
        if not _is_text(name):
            raise _refusal("run", name, f"a text of at most {_MAX_TEXT_LENGTH:,} characters")
        return self.runs[encodable_text(name)]

    def _count_call(self) -> None:
        self._calls += 1
        if self.interruption:
            raise self.interruption.with_traceback(None)
        if self._calls % _CALLS_PER_CHECK == 0:
            try:
                self._check_in()
                headroom.require()
            except Exception as error:
                self.interruption = error
                raise


def _is_text(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _MAX_TEXT_LENGTH


def _plain(value: object) -> object:
    """NumPy's values, and subclasses of numbers such as a plugin's IntEnum, become ordinary values."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(value)
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _refusal(argument: str, given: object, expected: str) -> TypeError:
    return TypeError(f"`{argument}` must be {expected}, but it is {reprlib.repr(given)}")
