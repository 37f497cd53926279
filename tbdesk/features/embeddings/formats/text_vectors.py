"""Vectors in a text file, one on each line."""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.embeddings.formats.pieces import line_pieces, lines_of
from tbdesk.features.embeddings.formats.text_layout import VectorColumns, find_columns, is_number
from tbdesk.features.embeddings.model import EmbeddingError, StoredFile, check_shape
from tbdesk.formats.lines.parser import count_line_ends, quoted
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted, unique_name
from tbdesk.storage import headroom

_MAX_SIZE_FOR_FLOAT64 = 64 << 20


class TextVectors(NamedTuple):
    vectors: NDArray[Any]
    labels: dict[str, list[str]]
    """The file's own columns of text."""
    problems: list[str]
    notes: list[str]


def _columns_in(first_piece: bytes) -> VectorColumns:
    lines = lines_of(first_piece)
    if (columns := find_columns(lines)) is None:
        first = next((line for line in lines if line.strip()), "")
        cause = f": it starts with {quoted(first)}, and not with numbers such as 0.5" if first else ""
        raise EmbeddingError(f"holds no vectors{cause}")
    return columns


def count_text_vectors(file: StoredFile) -> Pausable[tuple[int, int] | None]:
    """Returns the shape without parsing any number, or None if the lines differ in their number of cells."""
    pieces = line_pieces(file.path)
    first = next(pieces, b"")
    columns = _columns_in(first)
    separator = ord(columns.separator or " ")
    lines = separators = 0
    for piece in chain([first], pieces):
        lines += count_line_ends(piece) if piece.endswith(b"\n") else 1
        separators += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == separator))
        yield
    if columns.skipped_lines or separators != lines * (columns.width - 1):
        return None
    shape = lines - 1 if columns.header else lines, len(columns.numbers)
    check_shape(*shape)
    return shape


def read_text_vectors(file: StoredFile, report: Callable[[float], None]) -> Pausable[TextVectors]:
    """A damaged line becomes a vector of NaN, so that the later points keep their labels."""
    pieces = line_pieces(file.path)
    first = next(pieces, b"")
    parser = _VectorParser(_columns_in(first), np.float64 if file.status.size <= _MAX_SIZE_FOR_FLOAT64 else np.float32)
    blocks: list[NDArray[Any]] = []
    points = done = 0
    for piece in chain([first], pieces):
        blocks.append(parser.parse(piece))
        points += len(blocks[-1])
        check_shape(max(points, 1), blocks[-1].shape[1])
        headroom.require(blocks[-1].nbytes)
        done += len(piece)
        report(done / max(done, file.status.size))
        yield
    check_shape(points, blocks[0].shape[1])
    headroom.require(sum(block.nbytes for block in blocks))
    vectors = np.empty((points, blocks[0].shape[1]), blocks[0].dtype)
    while blocks:
        block = blocks.pop()
        vectors[points - len(block) : points] = block
        points -= len(block)
        yield
    return TextVectors(vectors, parser.labels, parser.problems(), parser.notes())


class _VectorParser:
    def __init__(self, columns: VectorColumns, dtype: type) -> None:
        self._columns, self._dtype = columns, dtype
        self._awaits_header = bool(columns.header)
        self._next_line = 1
        self._first_fault = self._cut_line = ""
        self._fault_count = 0
        self.labels: dict[str, list[str]] = {}
        for column in columns.others:
            name = (columns.header[column] or "index") if columns.header else "label"
            self.labels[unique_name(name, self.labels)] = []

    def problems(self) -> list[str]:
        problems = [self._cut_line] if self._cut_line else []
        if self._fault_count == 1:
            problems.append(f"{self._first_fault}, so its point is left out")
        elif self._fault_count:
            problems.append(f"{self._first_fault}; the points of {self._fault_count:,} damaged lines are left out")
        return problems

    def notes(self) -> list[str]:
        if not (titles := self._columns.titles):
            return []
        return [f"its title was skipped: {counted(len(titles), 'line')}, starting with {quoted(titles[0])}"]

    def parse(self, piece: bytes) -> NDArray[Any]:
        columns, all_lines = self._columns, lines_of(piece)
        lines = {number: line for number, line in enumerate(all_lines, self._next_line) if line.strip()}
        for number in range(self._next_line, columns.skipped_lines + 1):
            lines.pop(number, None)
        self._next_line += len(all_lines)
        if lines and self._awaits_header:
            del lines[next(iter(lines))]
            self._awaits_header = False
        if lines and not piece.endswith(b"\n") and self._fault_of(columns.cells(lines[max(lines)])):
            self._cut_line = f"line {max(lines):,} is cut off, and was skipped"
            lines.clear()  # A piece without a line end has only this line.
        with np.errstate(over="ignore"):
            if lines and not columns.others:
                try:
                    block: NDArray[Any] = np.loadtxt(lines.values(), self._dtype, None, columns.separator, ndmin=2)
                    if block.shape == (len(lines), columns.width):
                        return block
                except ValueError:
                    pass  # The slow way finds out which line it is.
            return self._parse_one_by_one(lines)

    def _parse_one_by_one(self, lines: dict[int, str]) -> NDArray[Any]:
        columns = self._columns
        check_shape(max(len(lines), 1), len(columns.numbers))
        headroom.require(8 * len(lines) * len(columns.numbers))
        block: NDArray[Any] = np.full((len(lines), len(columns.numbers)), np.nan, self._dtype)
        for row, (number, line) in enumerate(lines.items()):
            cells = columns.cells(line)
            for labels, column in zip(self.labels.values(), columns.others, strict=True):
                labels.append(cells[column] if column < len(cells) else "")
            try:
                if len(cells) != columns.width:
                    raise ValueError
                block[row] = [float(cells[column]) for column in columns.numbers]
            except ValueError:
                self._fault_count += 1
                self._first_fault = self._first_fault or f"line {number:,} {self._fault_of(cells)}"
        return block

    def _fault_of(self, cells: list[str]) -> str:
        if len(cells) != self._columns.width:
            return f"has {counted(len(cells), 'value')} instead of {self._columns.width:,}"
        texts = (cells[column] for column in self._columns.numbers if not is_number(cells[column]))
        return next((f"has {quoted(text)}, which is not a number" for text in texts), "")
