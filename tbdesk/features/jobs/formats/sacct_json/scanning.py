"""Takes the jobs out of `sacct --json` one by one. A job takes 5 KB or more, so a year's file is never held whole."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tbdesk.features.jobs.formats.sacct_json.rows import is_job

MAX_JOB_SIZE = 64 << 20
MAX_SKIPPED = 1000  # Each error takes as long as all the text that is held, so they must be few.
_LIST_START = re.compile(r'"jobs"\s{0,20}:\s{0,20}\[')
_BETWEEN_JOBS = re.compile(r"[\s,]*")
_NEXT_JOB = re.compile(r',\s{0,100}(?=\{\s{0,100}"account")')
_OVERLAP = 256  # Longer than any match of the patterns above that are searched for.


class JobScanner:
    """The outputs of several commands may follow each other in one file."""

    def __init__(self) -> None:
        self.faults: list[tuple[int, str]] = []
        """Each has a line number and the rest of a sentence that begins with "line N"."""
        self.has_list = False
        self._decoder = json.JSONDecoder(strict=False)
        self._text = ""
        self._line = 1
        self._counted = 0
        self._wanted_size = 0
        self._skipped = 0
        self._sought: re.Pattern[str] | None = _LIST_START

    @property
    def has_given_up(self) -> bool:
        return self._skipped >= MAX_SKIPPED

    def jobs_in(self, piece: str, is_last: bool = False) -> Iterator[dict[str, Any]]:
        if self.has_given_up:
            return
        self._text += piece
        if len(self._text) < self._wanted_size and not is_last:
            return
        text, at = self._text, 0
        while not self.has_given_up:
            if self._sought:
                if not (match := self._sought.search(text, at)):
                    at = max(at, len(text) - _OVERLAP)
                    break
                at, self._sought, self.has_list = match.end(), None, True
            at = _BETWEEN_JOBS.match(text, at).end()  # type: ignore[union-attr]  # It also matches no text.
            if text.startswith("]", at):
                self._sought = _LIST_START
                continue
            job, end = self._decode(at, is_last)
            if end == at:
                break
            if job:
                yield job
            at = end
        self._line_at(at)
        self._text, self._counted = text[at:], 0
        self._wanted_size = 2 * len(self._text)  # Trying again only at twice the size keeps the time linear.

    def _decode(self, start: int, is_last: bool) -> tuple[dict[str, Any] | None, int]:
        """Returns the job if there is one, and where to go on. That is `start` if more text is needed."""
        text = self._text
        try:
            value, end = self._decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if error.pos < len(text) - _OVERLAP and not error.msg.startswith("Unterminated"):
                return None, self._skip(error.pos, start, "is not valid JSON, and its job was skipped")
            if is_last:
                is_cut = not text.rstrip().endswith("}") or error.pos >= len(text.rstrip())
                cause = "is where the file is cut off" if is_cut else "is not valid JSON"
                self.faults.append((self._line_at(max(start, error.pos)), f"{cause}; the jobs before it were read"))
            elif len(text) - start > MAX_JOB_SIZE:
                return None, self._skip(
                    start, start, f"begins a job of over {MAX_JOB_SIZE >> 20} MiB, which was skipped"
                )
            return None, start
        except (RecursionError, ValueError):
            return None, self._skip(start, start, "begins a job that is nested too deeply or has too long a number")
        if is_job(value):
            return value, end
        return None, self._skip(start, end - 1, "does not begin a job with an id and times, and was skipped")

    def _skip(self, place: int, start: int, cause: str) -> int:
        self._skipped += 1
        self.faults.append((self._line_at(place), cause))
        self._sought = _NEXT_JOB
        return max(start + 1, place)

    def _line_at(self, place: int) -> int:
        """`place` must not be before that of the last call."""
        self._line += self._text.count("\n", self._counted, place)
        self._counted = max(self._counted, place)
        return self._line
