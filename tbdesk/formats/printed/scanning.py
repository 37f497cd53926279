"""Finds the lines, shapes and numbers of a piece of text all at once. It agrees with shapes.py."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.formats.printed.forms import ABSENT, INFINITY, MINUS_INFINITY, NOT_A_NUMBER
from tbdesk.formats.printed.shapes import COUNTER_ENDINGS, NUMBER_MARK, number_from, with_boxes_joined
from tbdesk.kernel.interface import Field

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

_MAX_NUMBER_LENGTH = 40
_MARGIN = _MAX_NUMBER_LENGTH
"""Line ends before and after the text, so that every byte has neighbours."""
_DELETED = 0xFF
_CLEANED = bytes.maketrans(b"\xff" + NUMBER_MARK, b"??")
_WORDS_FOR_NUMBERS = ((NOT_A_NUMBER, np.nan), (INFINITY, np.inf), (MINUS_INFINITY, -np.inf))


def _byte_set(members: bytes) -> Flags:
    return np.isin(np.arange(256), list(members))


_LETTERS = bytes(range(65, 91)) + bytes(range(97, 123))
_IS_LETTER, _IS_IN_NAME = _byte_set(_LETTERS), _byte_set(_LETTERS + b"_@")
_FORBIDS_MINUS = _byte_set(_LETTERS + b"0123456789_)]%/-")
_OPENS_VALUE = _byte_set(b" =:(")
_COUNTER_ENDINGS = np.frombuffer(b"".join(COUNTER_ENDINGS), np.uint32)


class ScannedPiece:
    """A redraw counts as a line."""

    def __init__(self, data: bytes) -> None:
        """`data` ends in a line end."""
        self._take(data)
        if (self._bytes[self.offsets + _MARGIN] == ord("|")).any():
            self._take(with_boxes_joined(data))
        text = self._bytes
        is_deleted, starts, ends = _numbers_in(text)
        self._bounds = np.empty((len(starts), 2), np.int32)
        self._bounds[:, 0], self._bounds[:, 1] = starts, ends
        is_space = text == ord(" ")
        is_deleted[2:] |= is_space[2:] & is_space[1:-1] & is_space[:-2]
        marked = np.negative(is_deleted.view(np.uint8))  # This turns 1 into _DELETED.
        marked |= text
        marked[starts] = ord(NUMBER_MARK)
        self.shapes = marked[_MARGIN : -_MARGIN - 1].tobytes().translate(None, bytes([_DELETED])).split(b"\n")
        self._first_numbers = starts.searchsorted(self.offsets + _MARGIN)

    def _take(self, data: bytes) -> None:
        if b"\xff" in data or NUMBER_MARK in data:
            data = data.translate(_CLEANED)
        margin = b"\n" * _MARGIN
        self._data = b"".join((margin, data.replace(b"\r", b"\n"), margin))
        self._bytes = np.frombuffer(self._data, np.uint8)
        self.offsets: Indices = np.flatnonzero(self._bytes[_MARGIN - 1 : -_MARGIN] == ord("\n"))
        """Where each line starts, and where the last one ends."""

    def line(self, index: int) -> bytes:
        return self._data[self.offsets[index] + _MARGIN : self.offsets[index + 1] + _MARGIN - 1]

    def numbers(self, lines: Indices, places: Indices, are_seconds: bool = False) -> tuple[Floats, Flags]:
        """Returns the number at a place in each line, and whether there is one."""
        if places.min() >= 0:
            return self._parse(self._first_numbers[lines] + places, are_seconds)
        values, is_present = np.full(len(lines), np.nan), places != ABSENT
        for place, value in _WORDS_FOR_NUMBERS:
            values[places == place] = value
        if (has_digits := places >= 0).any():
            numbers = self._first_numbers[lines[has_digits]] + places[has_digits]
            values[has_digits], is_present[has_digits] = self._parse(numbers, are_seconds)
        return values, is_present

    def _parse(self, numbers: Indices, are_seconds: bool) -> tuple[Floats, Flags]:
        bounds = self._bounds.take(numbers, axis=0)
        values, is_present = np.empty(len(numbers)), np.ones(len(numbers), np.bool_)
        data = self._data.replace(b",", b".") if are_seconds and len(numbers) > 200 else self._data
        done = kernel.default().parse_fields(data, bounds.data, Field.DECIMAL, values.data)
        if done == len(numbers):
            return values, is_present
        # The kernel reads only plain decimals. NumPy reads exponents too, and Python the rest.
        starts, lengths = bounds[done:, 0], bounds[done:, 1] - bounds[done:, 0]
        if (width := int(lengths.max())) <= _MAX_NUMBER_LENGTH:
            cells = np.lib.stride_tricks.sliding_window_view(self._bytes, width)[starts]
            cells[np.arange(width) >= lengths[:, None]] = 0
            with suppress(ValueError), np.errstate(over="ignore"):
                values[done:] = cells.view(f"S{width}").ravel().astype(np.float64)
                return values, is_present
        texts = [data[start:end] for start, end in bounds[done:].tolist()]
        parsed = [number_from(text.replace(b",", b".") if are_seconds else text) for text in texts]
        values[done:] = np.array(parsed, np.float64)
        is_present[done:] = ~np.isnan(values[done:])
        return values, is_present


def _numbers_in(text: NDArray[np.uint8]) -> tuple[Flags, Indices, Indices]:
    """Returns which bytes belong to numbers, and the start and end of each number."""
    is_digit = (text - np.uint8(ord("0"))) < 10
    is_e = (text | np.uint8(32)) == ord("e")
    inside = is_digit.copy()
    inside[1:-1] |= (is_e | (text == ord(".")) | (text == ord(",")))[1:-1] & is_digit[:-2] & is_digit[2:]
    has_exponent = is_digit[:-3] & is_e[1:-2]
    if has_exponent.any():
        has_exponent &= ((text == ord("-")) | (text == ord("+")))[2:-1] & is_digit[3:]
        inside[1:-2] |= has_exponent
        inside[2:-1] |= has_exponent
    edges = np.flatnonzero(inside[1:] != inside[:-1])
    edges += 1
    starts, ends = edges[::2].copy(), edges[1::2]

    before = text[starts - 1]
    if len(dotted := np.flatnonzero(before == ord("."))):  # As in “lr .001”.
        at = starts[dotted]
        dotted = dotted[_OPENS_VALUE[np.where(text[at - 2] == ord("-"), text[at - 3], text[at - 2])]]
        starts[dotted] -= 1
        inside[starts[dotted]] = True
        before = text[starts - 1]
    unusual = np.flatnonzero((before == ord("-")) | (before >= ord("@")))
    at = starts[unusual]
    before, two_before = text[at - 1], text[at - 2]
    is_after_colour = (two_before == ord("[")) & (text[at - 3] == 0x1B)
    is_in_name = _IS_IN_NAME[before] & ~is_digit[at - 2] & ~is_after_colour
    is_in_name |= (before == ord("-")) & _IS_LETTER[two_before]
    is_negative = (before == ord("-")) & ~_FORBIDS_MINUS[two_before]
    starts[unusual[is_negative]] -= 1
    inside[at[is_negative] - 1] = True
    if not is_in_name.any():
        return inside, starts, ends
    named = unusual[is_in_name]
    endings = (text[starts[named, None] + np.arange(-4, 0)] | np.uint8(32)).view(np.uint32).ravel()
    named = named[~np.isin(endings, _COUNTER_ENDINGS)]
    lengths = ends[named] - starts[named]
    inside[np.repeat(starts[named] - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())] = False
    return inside, np.delete(starts, named), np.delete(ends, named)
