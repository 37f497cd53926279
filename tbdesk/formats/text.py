"""Turns the bytes of text files into UTF-8."""

import codecs
import json
import math


class Normaliser:
    """Prepares a file, piece by piece, for splitting into lines: no UTF-16, no byte-order mark and no bare CR."""

    def __init__(self, head: bytes) -> None:
        # Unlike charset-normalizer, this accepts a piece that ends inside a character, as a growing file's may.
        encoding = json.detect_encoding(head)
        self._decoder = (
            codecs.getincrementaldecoder(encoding)("replace") if encoding in ("utf-16", "utf-16-le") else None
        )
        self._is_at_start = True
        head = head[: 1 << 16].rstrip(b"\r\0")  # Searching all of it would hold the GIL for too long.
        self._ends_in_cr = b"\r" in head and b"\n" not in head

    def take(self, data: bytes) -> bytes:
        if self._decoder:
            data = self._decoder.decode(data).encode()
        if self._is_at_start and data:
            data, self._is_at_start = data.removeprefix(codecs.BOM_UTF8), False
        return data.replace(b"\r", b"\n") if self._ends_in_cr else data


def lines_as_utf8(lines: bytes) -> bytes:
    """Returns whole lines from a Normaliser as UTF-8. Damaged bytes may remain, so decode them with "replace"."""
    if lines.isascii():  # Importing the library takes longer than loading most folders.
        return lines
    from charset_normalizer import from_bytes

    # Its scores are for prose, and prefer cp1252 for a progress bar. With one byte scored, valid UTF-8 always wins.
    best = from_bytes(
        lines, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=["utf_8", "cp1252"], preemptive_behaviour=False
    ).best()
    return str(best).encode() if best else lines


def as_utf8(data: bytes) -> bytes:
    """Returns a whole file, or the start of one, as UTF-8."""
    return lines_as_utf8(Normaliser(data).take(data))


def as_text(data: bytes) -> str:
    return as_utf8(data).decode(errors="replace")
