"""Lines of numbers separated by spaces."""

import numpy as np
from numpy.typing import NDArray

from tbdesk import kernel
from tbdesk.formats.lines.parser import Lines
from tbdesk.formats.lines.words import loose_numbers


def number_rows(lines: Lines, columns: int) -> tuple[NDArray[np.float64], NDArray[np.int8], dict[int, str]]:
    """Returns each line's numbers, their count, and by index the lines with other text, whose count is -1."""
    cells, counts = np.empty((lines.count, columns)), np.empty(lines.count, np.int8)
    other_lines = {}
    if lines.count:
        kernel.default().parse_decimals(lines.data, columns, cells.data, counts.data)
    if len(unparsed := np.flatnonzero(counts < 0)):
        texts = lines.text.split("\n")
        for index in unparsed.tolist():
            if (numbers := loose_numbers(texts[index])) is not None and len(numbers) <= columns:
                cells[index, : len(numbers)], counts[index] = numbers, len(numbers)
            else:
                other_lines[index] = texts[index]
    return cells, counts, other_lines
