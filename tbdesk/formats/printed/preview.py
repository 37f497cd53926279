"""Reads the start of a printed log and says what each line gave. The GUI thread must not call this."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tbdesk.formats.lines.source import read_head
from tbdesk.formats.printed.excerpts import shown_text
from tbdesk.formats.printed.parsing import ParsedLog, PrintedParser
from tbdesk.model.patterns import checked_line_pattern
from tbdesk.model.pausing import finish
from tbdesk.storage import volumes

PREVIEW_SIZE = 512 << 10
_MAX_VALUES_SHOWN = 30


class LogSample(NamedTuple):
    path: str
    text: bytes
    modified: float
    is_whole: bool


class PreviewLine(NamedTuple):
    number: int
    text: str
    reading: str
    """The step and the values, or "" if the line gave no point."""


class LinesPreview(NamedTuple):
    lines: list[PreviewLine]
    tags: list[str]
    notes: tuple[str, ...]


def sample_of(path: str) -> LogSample:
    """Raises OSError."""
    text = read_head(path, PREVIEW_SIZE)
    is_whole = len(text) < PREVIEW_SIZE
    if not is_whole:
        text = text[: max(text.rfind(b"\n"), text.rfind(b"\r")) + 1]
    return LogSample(path, text, volumes.status(path).modified_ns / 1e9, is_whole)


def preview_of(sample: LogSample, pattern: str) -> LinesPreview:
    """Raises PatternError."""
    parser = PrintedParser(sample.path, checked_line_pattern(pattern), sample.modified)
    finish(parser.feed(sample.text))
    log = finish(parser.result())
    readings = _readings(log)
    lines = []
    offset, number = 0, 1
    for line in sample.text.splitlines(keepends=True):
        if text := shown_text(line.rstrip(b"\r\n")):
            lines.append(PreviewLine(number, text, readings.get(offset, "")))
        offset += len(line)
        number += line.count(b"\n")
    return LinesPreview(lines, list({tag: None for segment in log.segments for tag in segment.scalars}), log.notes)


def _readings(log: ParsedLog) -> dict[int, str]:
    """Returns a text for each line that gave points, by its offset."""
    launches = defaultdict(list)
    for segment in reversed(log.segments):
        for tag, block in segment.scalars.items():
            launches[tag].append(block)
    readings = {}
    for places in log.file.places:
        steps = places.block.steps
        parts = [[f"step {step:,}:"] for step in steps.tolist()]
        for tag in places.tags[:_MAX_VALUES_SHOWN]:
            if not launches[tag] or not np.isin(launches[tag][0].steps, steps).all():
                continue
            block = launches[tag].pop(0)
            # Some lines may lack this tag, so its points are paired with the lines by step and order.
            index = 0
            for step, value in zip(block.steps.tolist(), block.values.tolist(), strict=True):
                while index < len(steps) and steps[index] != step:
                    index += 1
                if index < len(steps):
                    parts[index].append(f"{tag} = {value:.6g}")
                index += 1
        for offset, (first, *values) in zip(places.block.values.tolist(), parts, strict=True):
            readings[int(offset)] = f"{first} {', '.join(values)}"
    return readings
