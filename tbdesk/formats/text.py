"""Text files as people really save them."""

import codecs
import re


class Normaliser:
    """Turns a file's bytes, piece by piece, into UTF-8 with no byte-order mark and lines that end in LF or CRLF."""

    def __init__(self, head: bytes) -> None:
        encoding = None
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        elif re.match(b"(?:[^\0]\0){2}", head):
            encoding = "utf-16-le"
        self._decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
        self._is_first = True
        head = head[: 1 << 16].rstrip(b"\r\0")  # Searching it all would hold the GIL for long.
        self._ends_in_cr = b"\r" in head and b"\n" not in head

    def take(self, data: bytes) -> bytes:
        if self._decoder:
            data = self._decoder.decode(data).encode()
        if self._is_first:
            data, self._is_first = data.removeprefix(codecs.BOM_UTF8), not data
        return data.replace(b"\r", b"\n") if self._ends_in_cr else data


def as_utf8(data: bytes) -> bytes:
    return Normaliser(data).take(data)


def as_text(data: bytes) -> str:
    """A line that is not UTF-8 is taken for Windows' Western encoding, which spreadsheets write there."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        lines = data.split(b"\n")
        return data.decode("cp1252", "backslashreplace") if len(lines) == 1 else "\n".join(map(as_text, lines))
