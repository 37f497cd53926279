"""Tells the printed log of a training from other text. It needs no NumPy, as it is asked about many files."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from tbdesk.formats.colours import without_colours
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.lines.source import read_head
from tbdesk.formats.printed.failures import failure_line, final_failure, may_show_failure
from tbdesk.formats.printed.shapes import (
    MAX_LINE_LENGTH,
    text_of,
    with_boxes_joined,
)
from tbdesk.model.patterns import PatternError, SafePattern
from tbdesk.storage import compression, volumes

_LOG_NAME = re.compile(
    r"\.(log|out|err|stdout|stderr|[oe]\d+)(\.\d+)?$|(?<![a-z])(log|nohup|slurm|stdout|stderr|output)(?![a-z])"
)
_DOCUMENT_NAME = re.compile(r"^(readme|changelog|notes)|\.(md|rst|py|ipynb|html|tex|sh|c|cc|cpp|h|js|ya?ml|toml)$")
_TABLE_NAME = re.compile(r"\.(csv|tsv|json|jsonl|ndjson)$")
_CLUES = (
    *(b"loss", b"epoch", b"step", b"iter", b"acc", b"lr", b"rew", b"ppl", b"train", b"val", b"episode", b"update"),
    *(b"test", b"batch", b"perplex", b"round", b"auc", b"mse"),
)
_OF_A_TRAINING = re.compile(rb"train|epoch|cuda|tensor|dataset|dataloader|checkpoint|slurmstepd")
_OF_AN_INSTALLATION = re.compile(rb"building wheel|setup\.py|/pip/_|subprocess-exited|solving environment")
_WHOLE_HEAD = 12 << 10
"""A shorter head is the whole file, unless its last line is very long."""
_DEEP_HEAD, _DEEP_HEAD_OF_LONE_FILE, _TAIL = 256 << 10, 4 << 20, 64 << 10
_PARTS_OF_NUMBERS = b"0123456789 .,+-e"
_BEGINNING = 6
_DIGIT = re.compile(rb"\d")


def is_printed_log(head: Head) -> bool:
    name = compression.plain_name(os.path.basename(head.path)).lower()
    pattern = head.answers().pattern_for(head.path)
    if pattern and head.is_alone:
        return True
    is_document = bool(_DOCUMENT_NAME.search(name))
    may_be_table = bool(_TABLE_NAME.search(name))
    reads_more = (head.is_alone or bool(_LOG_NAME.search(name))) and not is_document and not may_be_table
    for text, is_end in _samples(head, reads_more):
        if pattern and _matches(pattern, text):
            return True
        if (may_be_table and head.text.lstrip()[:1] in ("{", "[")) or _is_json_lines(head.text):
            return False
        if _has_curves(text, head.is_alone, reads_more, is_document):
            return True
        if reads_more and is_end and _ends_in_failure(text, name):
            return True
    return False


def _samples(head: Head, reads_more: bool) -> Iterator[tuple[bytes, bool]]:
    """Yields parts of the file, each with whether the file ends there."""
    text = head.text.encode()
    yield text, False
    try:
        if not reads_more:
            if not text:  # The head has only whole lines, and a progress bar may make one very long line.
                yield read_head(head.path, _WHOLE_HEAD), False
            return
        size = volumes.status(head.path).size
        if size <= len(text):
            yield text, True
            return
        count = _DEEP_HEAD_OF_LONE_FILE if head.is_alone else _DEEP_HEAD
        if size > _TAIL and compression.plain_name(head.path) == head.path:
            with volumes.open_file(head.path) as file:
                file.seek(size - _TAIL)
                yield file.read(_TAIL) or b"", True
        text = read_head(head.path, count)
        yield text, len(text) < count
    except OSError:
        return  # The head gave no sign of a log, so the file is not worth a message.


def _is_json_lines(text: str) -> bool:
    """Such a file is a table. If the reader of tables has refused it, it is a data set."""
    lines = text.split("\n", 20)[:20]
    return all(line.startswith('{"') for line in lines if line.strip()) and any(lines)


def _matches(pattern: str, text: bytes) -> bool:
    try:
        compiled = SafePattern(pattern)
        return any(compiled.search(without_colours(text_of(line[:MAX_LINE_LENGTH]))) for line in text.splitlines())
    except PatternError:
        return True  # The reader reports it.


def _ends_in_failure(text: bytes, name: str) -> bool:
    """A training may crash before its first step, or print its errors to a file of their own."""
    lowered = text.lower()
    if _OF_AN_INSTALLATION.search(lowered) or not ("slurm" in name or _OF_A_TRAINING.search(lowered)):
        return False
    lines = (failure_line(0, line) for line in text.splitlines()[-300:] if may_show_failure(line))
    return final_failure(filter(None, lines), -1) is not None


def _has_curves(text: bytes, is_alone: bool, is_log_name: bool, is_document: bool) -> bool:
    lowered = text.lower()
    if not (clues := [clue for clue in _CLUES if clue in lowered]):
        return False
    clue = re.compile(b"|".join(clues))
    lines = [line for line in with_boxes_joined(text).splitlines() if 0 < len(line) < MAX_LINE_LENGTH]
    # Only lines with digits count, and only if another line begins with the same words.
    beginnings = [line[:200].translate(None, _PARTS_OF_NUMBERS)[:_BEGINNING] for line in lines]
    counts = Counter(beginnings)
    candidates = [
        line
        for line, beginning in zip(lines, beginnings, strict=True)
        if counts[beginning] > 1 and _DIGIT.search(line) and clue.search(line.lower())
    ]
    needed = 2 if is_alone else 3
    if is_document:  # It may quote a few lines of a log.
        needed = max(10, len(lines) // 5)
    if len(candidates) < needed:
        return False
    from tbdesk.formats.printed.sampling import has_curve

    max_shapes = 8000 if is_alone else 400 if is_log_name else 40
    return has_curve(candidates[: 20 * max_shapes], needed, max_shapes, is_alone)
