"""A run that has one text file for each metric, as in MLflow's file store and in DVCLive."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.images import FoundImage, RunImages
from tbdesk.features.trackers.following.text_files import AppendedLines
from tbdesk.features.trackers.media import ListedMedia
from tbdesk.formats.growing import GrowingSegment
from tbdesk.formats.interface import ClaimedFile
from tbdesk.formats.lines.parser import Lines
from tbdesk.model.chunks import PointArrays
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import HParams, Kind, Segment
from tbdesk.storage.errors import Unreachable

_MAX_WHOLE = 2**63
_MAX_EXACT = 2.0**53


class LoggedText(NamedTuple):
    step: int
    wall_time: float
    text: str


class MetricLines(NamedTuple):
    points: PointArrays
    texts: Sequence[LoggedText] = ()


class MetricParser(Protocol):
    """Parses the lines of one file, in order."""

    def parse(self, lines: Lines) -> MetricLines: ...


def point_arrays(rows: Sequence[tuple[int, float, float]]) -> PointArrays:
    """Takes a step, a wall time and a value for each point."""
    steps, times, values = zip(*rows, strict=True) if rows else ((), (), ())
    return PointArrays(np.array(steps, np.int64), np.array(times, np.float64), np.array(values, np.float64))


def whole_number(text: str) -> int:
    """Accepts `3.0` too. Raises ValueError."""
    number = int(text.removesuffix(".0"))
    if not -_MAX_WHOLE <= number < _MAX_WHOLE:
        raise ValueError("the number is too large")
    return number


def plain_columns(
    data: bytes, count: int, separator: bytes, width: int, value_column: int
) -> NDArray[np.float64] | None:
    """The fast path. Returns None unless all `count` lines have `width` finite numbers, all whole but the value."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    columns = np.empty((width, count))
    if not count or kernel.default().parse_float_rows(data, separator, width, columns.data) < count:
        return None
    for index, column in enumerate(columns):
        limit = math.inf if index == value_column else _MAX_EXACT
        if not -limit < column.min() <= column.max() < limit:
            return None
        if index != value_column and not (np.rint(column) == column).all():
            return None
    return columns


class _MetricFile:
    def __init__(self, path: str, parser: MetricParser) -> None:
        self.lines = AppendedLines(path)
        self.parser = parser
        self.sure_points = 0
        """The number of points from lines that have a line end."""
        self.last_line_message: Problem | Note | None = None


class MetricFiles:
    def __init__(self, folder: str, make_parser: Callable[[str], MetricParser]) -> None:
        """`make_parser` takes a tag."""
        self.version = 0
        """Changes whenever the points may have changed."""
        self._folder = folder
        self._make_parser = make_parser
        self._start_over()

    def _start_over(self) -> None:
        self._media = ListedMedia()
        self._segment = GrowingSegment(self._folder, self._media)
        self.images = RunImages(self._folder, self._media)
        self._image_paths: list[str] = []
        self._files: dict[str, _MetricFile] = {}
        self.version += 1

    def set_images(self, paths: list[str], images: Iterable[FoundImage]) -> None:
        """`images` are looked at only if their paths have changed."""
        if paths != self._image_paths:
            self._image_paths = paths
            self.images.replace(images)
            self.version += 1

    def whole_segment(self, hparams: HParams) -> Segment:
        return self.images.added_to(self._segment.segment(hparams))

    def read_changes(self, files: Mapping[str, ClaimedFile], results: ReadResults) -> Pausable[None]:
        """`files` are by tag."""
        if not all(tag in files and _still_applies(known, files[tag]) for tag, known in self._files.items()):
            self._start_over()
        for tag, file in files.items():
            known = self._files.get(tag) or self._files.setdefault(tag, _MetricFile(file.path, self._make_parser(tag)))
            with results.reading(file.path):
                if file.status != known.lines.status:
                    yield from self._read_file(tag, known, file)
            results.problems += known.lines.problems()
            if isinstance(known.last_line_message, Problem):
                results.problems.append(known.last_line_message)
            elif known.last_line_message:
                results.notes.append(known.last_line_message)

    def _read_file(self, tag: str, known: _MetricFile, file: ClaimedFile) -> Pausable[None]:
        self.version += 1
        block = self._segment.block_of(tag)
        block.truncate(known.sure_points)
        for lines in known.lines.new_lines(file.status):
            points, texts = known.parser.parse(lines)
            if len(points.steps):
                self._segment.append(tag, *points)
            if texts:
                steps, times, _ = zip(*texts, strict=True)
                offsets = [self._media.add(logged.text) for logged in texts]
                self._segment.append_media(tag, Kind.TEXT, steps, times, offsets)
            known.sure_points = block.size
            yield
        known.last_line_message = None
        if last := known.lines.unfinished_line():
            known.last_line_message = self._read_unfinished_line(tag, known, last)

    def _read_unfinished_line(self, tag: str, known: _MetricFile, line: Lines) -> Problem | Note:
        """An editor may save a whole line without its end. A line whose step goes back has most likely lost digits."""
        points = known.parser.parse(line).points
        block = self._segment.block_of(tag)
        if not len(points.steps) or (block.size and points.steps[0] <= block.block().step_range[1]):
            return Problem(known.lines.path, f"line {line.first:,} is cut off, and was skipped")
        self._segment.append(tag, *points)
        return Note(known.lines.path, f"line {line.first:,} has no line end, so its last number may be cut off")


def _still_applies(known: _MetricFile, file: ClaimedFile) -> bool:
    try:
        return known.lines.still_applies(file.status)
    except Unreachable:
        raise
    except OSError:
        return False
