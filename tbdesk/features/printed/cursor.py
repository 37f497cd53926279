"""Reads a printed log, and whatever is added to it later."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from tbdesk.formats.interface import ClaimedFile, GetAnswers, ReadTask, Update
from tbdesk.formats.lines.source import TextSource
from tbdesk.model.patterns import PatternError
from tbdesk.model.pausing import Pausable
from tbdesk.model.previews import PrintedPreview
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import RunPart
from tbdesk.storage import volumes

if TYPE_CHECKING:
    from tbdesk.formats.printed.parsing import PrintedParser

_PIECE = 256 << 10
"""No single call on a piece of this size holds the GIL for more than a few milliseconds."""
_ENCODING_SETTLED = 64 << 10
"""The encoding and the line ends are judged from the first piece, so a shorter file is read again when it grows."""


class PrintedCursor:
    def __init__(self, get_answers: GetAnswers) -> None:
        self._get_answers = get_answers
        self._source = TextSource()
        self._parser: PrintedParser | None = None
        self._file: ClaimedFile | None = None
        self._pattern = ""
        self._work: Pausable[Update | None] | None = None
        """What was paused. It touches no file."""
        self._is_work_current = True
        self._latest = Update(caught_up=False)

    def read(self, task: ReadTask) -> Update:
        (file,) = task.files
        pattern = self._get_answers().pattern_for(file.path)
        if (file, pattern) == (self._file, self._pattern) and self._latest.caught_up:
            return self._latest
        before, self._file = self._file, None  # After an error, the next call starts over.
        try:
            with volumes.open_file(file.path) as opened:
                if pattern != self._pattern or not self._can_continue(before, file, opened):
                    self._start(file, pattern)
                self._is_work_current = self._is_work_current and before == file
                self._latest = self._continue(task, opened)
        except PatternError as error:
            self._parser = None
            problems = (Problem(file.path, f"cannot be read: {error}"),)
            preview = PrintedPreview(file.path, pattern)
            self._latest = Update({"": None}, problems=problems, position=file.status.size, preview=preview)
        self._file = file
        return self._latest

    def _can_continue(self, before: ClaimedFile | None, file: ClaimedFile, opened: io.RawIOBase) -> bool:
        if before is None or self._parser is None:
            return False
        has_grown = _ENCODING_SETTLED <= before.status.size < file.status.size
        return before == file or (has_grown and self._source.still_applies(opened))

    def _start(self, file: ClaimedFile, pattern: str) -> None:
        from tbdesk.formats.printed.parsing import PrintedParser

        self._source, self._work, self._pattern = TextSource(), None, pattern
        self._parser = PrintedParser(file.path, pattern, file.status.modified_ns / 1e9)

    def _continue(self, task: ReadTask, opened: io.RawIOBase) -> Update:
        """Keeps the previous contents until all has been read."""
        (file,) = task.files
        assert self._parser
        while True:
            if self._work is None:
                piece = self._source.read(opened, file.status.size, _PIECE)
                self._work = self._finish(self._parser, file) if piece is None else self._parser.feed(piece)
                self._is_work_current = True
            try:
                next(self._work)
            except StopIteration as end:
                self._work = None
                update: Update | None = end.value
                if update and self._is_work_current:
                    return update
            if task.should_pause():
                return self._latest._replace(changed={}, position=self._source.position, caught_up=False)

    def _finish(self, parser: PrintedParser, file: ClaimedFile) -> Pausable[Update]:
        log = yield from parser.result()
        return Update(
            {"": RunPart("printed", log.segments, extras=(log.file,))},
            problems=(Problem(file.path, self._source.fault),) if self._source.fault else (),
            position=file.status.size,
            notes=tuple(Note(file.path, message) for message in log.notes),
            preview=PrintedPreview(file.path, self._pattern),
        )
