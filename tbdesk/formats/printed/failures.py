"""Finds the traceback, or the message of the system or scheduler, with which a log ends."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from tbdesk.formats.colours import without_colours
from tbdesk.formats.printed.extras import Failure
from tbdesk.formats.printed.shapes import text_of

_HINTS = (b"rror", b"xception", b"Traceback", b"nterrupt", b"emory", b"illed", b"oom", b"OOM", b"CANCELLED", b"fault")
_HINT = re.compile(b"|".join((*_HINTS, b"dumped", b"EXHAUSTED", b"StopIteration")))
_PREFIX = re.compile(r"(?:\[[\w ,:.-]{1,40}\]:? ?| *\d+: ){0,4}")
_EXCEPTION = re.compile(r"(?:\w+\.)*\w*(?:Error|Exception|Interrupt|StopIteration)(?::|$)")
_MEMORY = re.compile(
    r"out of memory|OutOfMemory|MemoryError|oom[-_]kill|RESOURCE_EXHAUSTED|ResourceExhausted"
    r"|OOM when|exceeded.{0,20}memory limit",
    re.IGNORECASE,
)
_HARMLESS = re.compile(
    r"warn|recover|retry|retrying|skipping|\bif\b|\bW\d{4} |: W |\bexcept\b|\braise\b", re.IGNORECASE
)
_STOPPED = re.compile(r"\*\*\* .*CANCELLED AT|^Killed$|\d+ Killed\b|Segmentation fault|\(core dumped\)")
_OF_A_LAUNCHER = re.compile("ChildFailed|CalledProcess|ProcessExited|ProcessRaised|SignalException")
_MAX_MESSAGE_LENGTH = 1000


class Sign(Enum):
    TRACEBACK = auto()
    IGNORED_TRACEBACK = auto()
    """Python reports an error in a destructor, and goes on."""
    EXCEPTION = auto()
    MEMORY = auto()
    STOPPED = auto()


class FailureLine(NamedTuple):
    offset: int
    sign: Sign
    text: str


def may_show_failure(line: bytes) -> bool:
    """A quick test, which gives the same for a line and for its shape."""
    return bool(_HINT.search(line, 0, _MAX_MESSAGE_LENGTH))


def failure_line(offset: int, line: bytes) -> FailureLine | None:
    text = without_colours(text_of(line[:_MAX_MESSAGE_LENGTH])).rstrip()
    prefix = _PREFIX.match(text)
    text = text[prefix.end() :] if prefix else text
    is_exception = bool(_EXCEPTION.match(text))
    if text.startswith("Exception ignored"):
        sign = Sign.IGNORED_TRACEBACK
    elif "Traceback (most recent call last)" in text and not text.startswith("  "):
        sign = Sign.TRACEBACK
    elif _MEMORY.search(text) and (is_exception or not (text.startswith("  ") or _HARMLESS.search(text))):
        sign = Sign.MEMORY
    elif is_exception:
        sign = Sign.EXCEPTION
    elif _STOPPED.search(text):
        sign = Sign.STOPPED
    else:
        return None
    return FailureLine(offset, sign, text.strip())


def final_failure(lines: Iterable[FailureLine], after: int) -> Failure | None:
    """Only what follows the offset `after` counts, as the training went on after anything earlier."""
    found: list[Failure] = []
    traceback: FailureLine | None = None
    is_ignored = False
    for line in lines:
        if line.offset <= after:
            continue
        if line.sign is Sign.IGNORED_TRACEBACK:
            is_ignored = True
        elif line.sign is Sign.TRACEBACK:
            traceback = None if is_ignored else line
            is_ignored = False
        elif line.sign is Sign.MEMORY:
            return Failure("out of memory", line.text, line.offset)
        elif line.sign is Sign.STOPPED:
            found.append(Failure("time limit" if "TIME LIMIT" in line.text else "stopped", line.text, line.offset))
        elif traceback:
            cause = "stopped" if line.text.startswith("KeyboardInterrupt") else "error"
            found.append(Failure(cause, line.text, line.offset))
            traceback = None
    if traceback:  # Its last line is missing, or names an exception in an unusual way.
        found.append(Failure("error", traceback.text, traceback.offset))
    # A launcher reports only that a worker failed, and the scheduler's reason explains the tracebacks around it.
    own = [failure for failure in found if not _OF_A_LAUNCHER.search(failure.message)] or found
    return next((failure for failure in own if "CANCELLED AT" in failure.message), own[-1] if own else None)
