"""Console output as pages of text, in which a progress bar has only its last state."""

import re
from dataclasses import dataclass, field

PAGE_SIZE = 32 << 10
MAX_PAGES = 1024
_MAX_LINE_LENGTH = 10_000
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f]")


@dataclass
class ConsolePage:
    offset: int
    """Where the record that began the page starts in the file."""
    time: float
    """The time of its latest text."""
    step: int | None = None
    """The latest step when the page began. It is None if there was none yet."""
    lines: list[str] = field(default_factory=list)
    size: int = 0


@dataclass(eq=False)
class ConsoleStream:
    """Only the reader's thread may add text. Any thread may call `text`."""

    pages: dict[int, ConsolePage] = field(default_factory=dict)
    """By number, from 0. The oldest are dropped beyond MAX_PAGES."""
    page_count: int = 0
    _line: str = ""
    """The line that has not ended yet."""

    def add(self, fragment: str, offset: int, time: float) -> None:
        *ended, rest = (self._line + fragment).split("\n")
        self._line = ""
        for line in ended:
            page, shown = self._open_page(offset, time), _as_shown(line)
            page.lines.append(shown)
            page.size += len(shown) + 1
        if rest:
            self._open_page(offset, time)
            self._line = _last_state(rest) + ("\r" if rest.endswith("\r") else "")

    def text(self, number: int) -> str | None:
        if (page := self.pages.get(number)) is None:
            return None
        unfinished = _as_shown(self._line) if number == self.page_count - 1 else ""
        return "\n".join([*page.lines, unfinished] if unfinished else page.lines)

    def _open_page(self, offset: int, time: float) -> ConsolePage:
        page = self.pages.get(self.page_count - 1)
        if page is None or page.size >= PAGE_SIZE:
            page = self.pages[self.page_count] = ConsolePage(offset, time)
            self.pages.pop(self.page_count - MAX_PAGES, None)
            self.page_count += 1
        page.time = time
        return page


def _last_state(line: str) -> str:
    """After a carriage return, a terminal writes over the line."""
    return line.rstrip("\r").rpartition("\r")[2][:_MAX_LINE_LENGTH]


def _as_shown(line: str) -> str:
    return _ESCAPES.sub("", _last_state(line))
