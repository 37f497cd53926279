"""Text files as people really save them."""

import codecs
import re


def as_utf8(data: bytes) -> bytes:
    """Without a byte-order mark, and with lines that end in LF or CRLF."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    elif re.match(b"(?:[^\0]\0){2}", data):
        data = data.decode("utf-16-le", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    head = data[: 1 << 16]  # Searching it all would hold the GIL for long.
    return data.replace(b"\r", b"\n") if b"\r" in head and b"\n" not in head else data
