"""Lines of numbers with blanks between them."""

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.formats.lines.parser import Lines
from tbdesk.formats.lines.words import loose_numbers


def number_rows(lines: Lines, columns: int) -> tuple[NDArray[np.float64], NDArray[np.int8], dict[int, str]]:
    """A row and a count of numbers for each line; and, by index, the lines with anything else, whose count is -1."""
    cells, counts = np.empty((lines.count, columns)), np.empty(lines.count, np.int8)
    others = {}
    if lines.count:
        kernel.default().parse_decimals(lines.data, columns, cells.data, counts.data)
    if len(declined := np.flatnonzero(counts < 0)):
        texts = lines.text.split("\n")
        for index in declined.tolist():
            if (numbers := loose_numbers(texts[index])) is not None and len(numbers) <= columns:
                cells[index, : len(numbers)], counts[index] = numbers, len(numbers)
            else:
                others[index] = texts[index]
    return cells, counts, others
