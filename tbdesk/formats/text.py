"""Turns the bytes of text files into UTF-8. charset-normalizer tells which encoding fits."""

import codecs
import io
import math
import re
from collections import Counter
from itertools import islice

_ASCII_COMPATIBLE = ["utf_8", "cp1252"]
_UTF16 = ["utf_16", "utf_16_le"]
# The library scores the "mess" in a sample's first bytes. Colour escapes and progress bars stay below this limit.
# UTF-16 that is read as another encoding does not.
_SCORED_BYTES, _MAX_MESS = 4, 3.1
# The library rejects a sample that ends inside a character. Two aligned ASCII bytes end one in every encoding.
_FIRST_CHARACTERS = re.compile(rb"(?:..)+?[\x00-\x7f]{2}|.*", re.DOTALL)
_PLAIN_ASCII = re.compile(rb"[ -~\s]*")
_ASCII_TO_SPACES = bytes.maketrans(bytes(range(128)), b" " * 128)
_SAMPLE_LINES = 30


def _detect(sample: bytes, encodings: list[str], max_mess: float = math.inf) -> tuple[str, bool]:
    """Returns the first of `encodings` that fits, and whether the sample has a byte-order mark."""
    if _PLAIN_ASCII.fullmatch(sample):  # Most folders are spared the import, which takes longer than loading them.
        return "utf_8", False
    from charset_normalizer import from_bytes

    matches = from_bytes(
        sample,
        steps=1,
        chunk_size=_SCORED_BYTES,
        threshold=max_mess,
        cp_isolation=encodings,
        preemptive_behaviour=False,
    )
    # The library's ranking is made for prose: `best()` would read a progress bar as cp1252.
    fitting = [name for match in matches for name in match.could_be_from_charset]
    return min(fitting, key=encodings.index, default="utf_8"), any(match.bom for match in matches)


class Normaliser:
    """Prepares a file, piece by piece, for splitting into lines: no UTF-16, no byte-order mark and no bare CR."""

    def __init__(self, head: bytes) -> None:
        sample = _FIRST_CHARACTERS.findall(head[:256])[0]
        encoding, has_mark = _detect(sample, _ASCII_COMPATIBLE + _UTF16, _MAX_MESS)
        self._decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding in _UTF16 else None
        self._bytes_to_skip = len(codecs.BOM_UTF8) if has_mark and encoding == "utf_8" else 0
        head = head[: 1 << 16].rstrip(b"\r\0")  # Searching all of it would hold the GIL for too long.
        self._ends_in_cr = b"\r" in head and b"\n" not in head

    def take(self, data: bytes) -> bytes:
        data = data[self._bytes_to_skip :]
        self._bytes_to_skip = 0
        if self._decoder:
            data = self._decoder.decode(data).encode()
        return data.replace(b"\r", b"\n") if self._ends_in_cr else data


def lines_as_utf8(lines: bytes) -> bytes:
    """Returns whole lines from a Normaliser as UTF-8. Damaged bytes may remain, so decode them with "replace"."""
    if lines.isascii():
        return lines
    # One damaged byte makes the library reject UTF-8, so it gets a typical non-ASCII word instead of all the lines.
    sample = b"".join(islice((line for line in io.BytesIO(lines) if not line.isascii()), _SAMPLE_LINES))
    words = Counter(sample.translate(_ASCII_TO_SPACES).split())
    encoding, _ = _detect(max(words, key=lambda word: (len(word) > 1, words[word])), _ASCII_COMPATIBLE)
    return lines if encoding == "utf_8" else lines.decode(encoding, "replace").encode()


def as_utf8(data: bytes) -> bytes:
    """Returns a whole file, or the start of one, as UTF-8."""
    return lines_as_utf8(Normaliser(data).take(data))


def as_text(data: bytes) -> str:
    return as_utf8(data).decode(errors="replace")
