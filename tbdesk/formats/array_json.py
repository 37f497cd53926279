"""JSON that is mostly long lists of numbers. The lists become arrays, a piece at a time; `json` reads the rest."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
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


def load(data: bytes) -> Pausable[Any]:
    """Works like `json.loads`, but returns each long list of numbers as an array."""
    parts: list[bytes] = []
    arrays: list[NDArray[Any]] = []
    done = at = size = 0
    while match := _STRING_OR_LIST.search(data, at, done + _MAX_OTHER_BYTES - size):
        at = match.end()
        if not match[1]:
            continue
        if (end := data.find(b"]", at)) < 0:
            raise BadJson(f"is cut off at byte {len(data):,}")
        if end - at <= _MIN_LIST_BYTES:
            continue
        array = yield from _numbers(data, match.start() + 1, end)
        if array is not None:
            parts += [data[done : match.start()], json.dumps({_PLACEHOLDER_KEY: len(arrays)}).encode()]
            size += len(parts[-2])
            arrays.append(array)
            done = at = end + 1
        else:
            size += end - at  # This list will be searched again, so it counts twice.
    if size + len(data) - done > _MAX_OTHER_BYTES:
        raise BadJson(f"has over {_MAX_OTHER_BYTES >> 20} MiB besides its lists of numbers, from about byte {done:,}")
    text = b"".join([*parts, data[done:]]).decode("utf-8", "replace")

    def with_arrays(entries: dict[str, Any]) -> Any:
        index = entries.get(_PLACEHOLDER_KEY)
        return arrays[index] if isinstance(index, int) and 0 <= index < len(arrays) else entries

    try:
        return json.loads(text, object_hook=with_arrays)
    except json.JSONDecodeError as error:
        if error.pos >= len(text.rstrip()) or (text.lstrip().startswith("{") and not text.rstrip().endswith("}")):
            raise BadJson(f"is cut off at byte {len(data):,}" if text.strip() else "is empty") from None
        raise BadJson(f"is not valid JSON: {error.msg.lower()} near {text[error.pos : error.pos + 20]!r}") from None
    except (RecursionError, ValueError):
        raise BadJson("is nested too deeply, or has a number of thousands of digits") from None


def _numbers(data: bytes, start: int, end: int) -> Pausable[NDArray[Any] | None]:
    pieces = []
    size = _DECIMAL_PIECE
    while start < end:
        cut = data.find(b",", start + size, end)
        stop = end if cut < 0 else cut
        if (piece := _piece(data[start:stop] + b",")) is None:
            return None
        pieces.append(piece)
        start = stop + 1
        size = _DECIMAL_PIECE if piece.dtype.kind == "f" else _PIECE
        yield
    return np.concatenate(pieces)


def _piece(text: bytes) -> NDArray[Any] | None:
    cells = np.empty(len(text) // 2 + 1, np.int64)
    taken, count = kernel.default().parse_integers(text, 1, b",", cells.data)
    if taken == len(text):
        # Queue sizes and percentages fit in two bytes, and a day's profile has tens of millions of them.
        return cells[:count].astype(np.int16 if cells[:count].max() < 2**15 else np.int64)
    try:
        numbers = np.array(json.loads(b"[" + text[:-1] + b"]"), np.float64)
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    return numbers if numbers.ndim == 1 else None
