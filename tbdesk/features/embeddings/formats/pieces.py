"""Reads files in pieces, so that other threads can run between them."""

from collections.abc import Iterator

from tbdesk.features.embeddings.model import EmbeddingError
from tbdesk.formats.text import Normaliser, lines_as_utf8
from tbdesk.storage import volumes

_PIECE_SIZE = 256 << 10
_MAX_LINE_SIZE = 4 << 20


def bytes_at(path: str, offset: int, count: int) -> bytes:
    """Returns fewer bytes if the file ends before. Raises OSError."""
    pieces = []
    with volumes.open_file(path) as file:
        file.seek(offset)
        while count > 0 and (piece := file.read(count)):
            pieces.append(piece)
            count -= len(piece)
    return b"".join(pieces)


def line_pieces(path: str) -> Iterator[bytes]:
    """Yields whole lines as UTF-8. Only the last piece may lack its line end. Raises OSError or EmbeddingError."""
    normaliser: Normaliser | None = None
    rest = b""
    offset = 0
    while data := bytes_at(path, offset, _PIECE_SIZE):
        offset += len(data)
        normaliser = normaliser or Normaliser(data)
        lines, line_end, rest = (rest + normaliser.take(data)).rpartition(b"\n")
        if line_end:
            yield lines_as_utf8(lines + line_end)
        if len(rest) > _MAX_LINE_SIZE:
            raise EmbeddingError(f"has a line of more than {_MAX_LINE_SIZE >> 20} MiB, which is the limit")
    if rest:
        yield lines_as_utf8(rest)


def lines_of(piece: bytes) -> list[str]:
    """Splits only at line feeds, as a label may hold any other character."""
    return piece.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n").split("\n")
