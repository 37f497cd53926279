"""JSON that is mostly long lists of numbers. The lists become arrays, a piece at a time; `json` reads the rest."""

import json
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.formats.text import lines_as_utf8
from tbdesk.model.pausing import Pausable

_PIECE = 1 << 19
# Decimals go through `json`, which holds the GIL. The window needs the GIL many times per event, so pieces are small.
_DECIMAL_PIECE = 1 << 13
_MIN_LIST_BYTES = 256
_MAX_OTHER_BYTES = 16 << 20
_PLACEHOLDER_KEY = "\0array"
# Strings are matched too, so that a bracket inside one is skipped.
_STRING_OR_LIST = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(\[)[ \t\r\n]*+[-0-9]', re.DOTALL)


class BadJson(ValueError):
    pass


class _Window:
    """The part of a text that is in memory."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)
        self.data = bytearray()
        self.dropped = 0

    def extend(self) -> bool:
        """Returns False at the end of the text."""
        if (piece := next(self._pieces, None)) is None:
            return False
        self.data += piece
        return True

    def drop(self, count: int) -> None:
        del self.data[:count]
        self.dropped += count

    def cut_off(self) -> BadJson:
        return BadJson(f"is cut off at byte {self.dropped + len(self.data):,}")


def load(pieces: Iterable[bytes]) -> Pausable[Any]:
    """Works like `json.loads` on the joined pieces, but returns each long list of numbers as an array."""
    window = _Window(pieces)
    data = window.data
    parts: list[bytes] = []
    arrays: list[NDArray[Any]] = []
    at = size = 0
    while size <= _MAX_OTHER_BYTES:
        match = _STRING_OR_LIST.search(data, at, _MAX_OTHER_BYTES - size)
        may_continue = not match or match.end() + _MIN_LIST_BYTES >= len(data)
        if may_continue and size + len(data) <= _MAX_OTHER_BYTES and window.extend():
            yield
            continue
        if not match:
            break
        at = match.end()
        if not match[1] or data.find(b"]", at, at + _MIN_LIST_BYTES + 1) >= 0:
            continue
        array, length = yield from _numbers(window, match.start() + 1, parts)
        if array is None:
            size += length  # This list will be searched again, so it counts twice.
        else:
            size += len(parts[-1])
            parts.append(json.dumps({_PLACEHOLDER_KEY: len(arrays)}).encode())
            arrays.append(array)
            at = 0
        yield
    if size + len(data) > _MAX_OTHER_BYTES:
        place = f"from about byte {window.dropped:,}"
        raise BadJson(f"has over {_MAX_OTHER_BYTES >> 20} MiB besides its lists of numbers, {place}")
    text = lines_as_utf8(b"".join([*parts, data])).decode("utf-8", "replace")

    def with_arrays(entries: dict[str, Any]) -> Any:
        index = entries.get(_PLACEHOLDER_KEY)
        return arrays[index] if isinstance(index, int) and 0 <= index < len(arrays) else entries

    try:
        return json.loads(text, object_hook=with_arrays)
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or (text.lstrip().startswith("{") and not text.rstrip().endswith("}")):
            raise (window.cut_off() if text.strip() else BadJson("is empty")) from None
        raise BadJson(f"is not valid JSON: {error.msg.lower()} near {text[error.pos : error.pos + 20]!r}") from None
    except (RecursionError, ValueError):
        raise BadJson("is nested too deeply, or has a number of thousands of digits") from None


def _numbers(window: _Window, start: int, parts: list[bytes]) -> Pausable[tuple[NDArray[Any] | None, int]]:
    """Reads the list whose first item is at `start`. Returns the array or None, and how many bytes were looked at.

    With an array, the window then starts after the list, and the text before the list has been added to `parts`.
    Without one, the window still has the list, unless that is too long for `json` anyway.
    """
    data, first_byte = window.data, window.dropped + start
    arrays, before = [], None
    at, size = start, _DECIMAL_PIECE
    while True:
        comma = data.find(b",", at + size)
        end = data.find(b"]", at, len(data) if comma < 0 else comma)
        if comma < 0 and end < 0:
            if len(data) - at > _MAX_OTHER_BYTES:
                return None, len(data) - at
            if not window.extend():
                raise window.cut_off()
            continue
        stop = comma if end < 0 else end
        length = window.dropped + stop - first_byte
        if (array := _piece(bytes(data[at:stop]) + b",")) is None:
            return None, length
        arrays.append(array)
        at, size = stop + 1, _DECIMAL_PIECE if array.dtype.kind == "f" else _PIECE
        if end >= 0 or length > _MAX_OTHER_BYTES:
            if before is None:
                before = bytes(data[: start - 1])
            window.drop(at)
            at = 0
        if end >= 0:
            parts.append(before or b"")
            return np.concatenate(arrays), length
        yield


def narrowed(numbers: NDArray[np.int64]) -> NDArray[Any]:
    """Returns a copy in the smallest signed type that holds the numbers. Convert it before doing arithmetic."""
    largest = max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))
    return numbers.astype(np.min_scalar_type(-largest - 1))


def _piece(text: bytes) -> NDArray[Any] | None:
    cells = np.empty(len(text) // 2 + 1, np.int64)
    taken, count = kernel.default().parse_integers(text, 1, b",", cells.data)
    if taken == len(text):
        # Queue sizes and percentages fit in one byte, and a day's profile has tens of millions of them.
        return narrowed(cells[:count])
    try:
        numbers = np.array(json.loads(b"[" + text[:-1] + b"]"), np.float64)
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    return numbers if numbers.ndim == 1 else None
