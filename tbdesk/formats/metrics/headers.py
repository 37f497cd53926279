"""Finds the header of a CSV of metrics, and the headers that come later in the file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from tbdesk.formats.lines.layout import TableLayout, candidates
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.metrics.names import counter_rank
from tbdesk.formats.metrics.numbers import number_or_none

MAX_COLUMNS = 100_000
SPACES = " "
"""As a separator, this stands for any run of spaces."""
_MAX_TITLE_LINES = 30
_CHECKED_ROWS = 30
_CHECKED_CELLS = 50
_OPEN_TENSOR = re.compile(r"(?:tf\.)?(?:tensor|array)\([^()]*", re.IGNORECASE)
_MAY_BE_A_NUMBER = re.compile(r"\d|^-?(?:nan|inf|true|false|∞)", re.IGNORECASE)
_SPACES = re.compile(" +")


def distinct_names(names: Sequence[str]) -> tuple[str, ...]:
    """Numbers the names that repeat or are empty."""
    seen: Counter[str] = Counter()
    distinct = {}
    for index, name in enumerate(names):
        name = name.strip() or f"Unnamed: {index}"
        unique = name
        seen[name] += 1
        while unique in distinct:
            unique = f"{name} ({seen[name]})"
            if unique in distinct:
                seen[name] += 1
        distinct[unique] = index
    return tuple(distinct)


def with_tensors_joined(cells: list[str]) -> list[str]:
    """Repairs a row in which `tensor(0.5, device='cuda:0')` was written without quotes."""
    groups: list[list[str]] = []
    is_open = False
    for cell in cells:
        if is_open:
            groups[-1].append(cell)
            is_open = cell.count(")") <= cell.count("(")
        else:
            groups.append([cell])
            is_open = _OPEN_TENSOR.fullmatch(cell) is not None
    return [", ".join(group) for group in groups]


def single_spaced(text: str) -> str:
    return "\n".join(_SPACES.sub(" ", line.strip()) for line in text.split("\n"))


def is_later_header(cells: Sequence[str], current: Sequence[str], known: Collection[str]) -> bool:
    """`known` has the names of all earlier headers."""
    shared = {cell for cell in cells if cell in known and not _is_number(cell)}
    if not shared:
        return False
    if set(current) <= set(cells):
        return True
    if any(_is_number(cell) for cell in cells if cell not in known):
        return False
    return len(shared) > 1 or any(counter_rank(name) is not None for name in shared)


def find_layout(head: Head) -> TableLayout | None:
    """Returns the first line of names that has rows of the same width below it, with numbers in them."""
    lines = head.lines(_MAX_TITLE_LINES + _CHECKED_ROWS)
    for layout in _layouts(head):
        below = [line for line in lines[layout.line : layout.line + _CHECKED_ROWS] if line.strip(' ,;\t"')]
        # Most lines fail on their first rows, which saves splitting the others.
        if _is_header(layout, below[:2], share=0) and _is_header(layout, below, share=0.8):
            return layout
    return None


def _is_header(layout: TableLayout, lines: list[str], share: float) -> bool:
    """At least `share` of the lines below must have the header's width."""
    names = layout.names
    if layout.separator == SPACES:
        lines = [single_spaced(line) for line in lines]
    rows: list[list[str]] = []
    for cells in map(layout.cells, lines):
        if share and rows and is_later_header(cells, names, set(names)):
            break
        rows.append(cells)
    fitting = [cells for cells in rows if len(cells) >= len(names) - 1 and not any(cells[len(names) :])]
    if not fitting or len(fitting) < share * len(rows) - 1:
        return False
    filled = [name for name in names[:_CHECKED_CELLS] if name]
    if not filled or _is_number(filled[0]) or 2 * sum(map(_is_number, filled)) > len(filled) + 2:
        return False
    return _hold_values(fitting, layout)


def _hold_values(rows: list[list[str]], layout: TableLayout) -> bool:
    """Lines of a printed log may have commas or spaces at regular places too, but have few cells that are numbers."""
    # The first row may hold units.
    starts = [[cell for cell in row[:_CHECKED_CELLS] if cell] for row in rows[:2]]
    numbers, first = max((sum(map(_is_number, cells)), cells) for cells in starts)
    if layout.separator == SPACES or len(layout.names) == 1:
        return numbers > 0 and numbers >= len(first) - 1 and not any(map(_is_number, layout.names))
    has_digits = sum(_is_number(name) for name in layout.names[:_CHECKED_CELLS])
    return numbers > has_digits and sum(map(bool, layout.names)) >= len(layout.names) / 2


def _layouts(head: Head) -> Iterator[TableLayout]:
    lines = head.lines(_MAX_TITLE_LINES)
    for layout in candidates(head, max_columns=MAX_COLUMNS):
        if layout.spans:
            yield layout
            continue
        line = lines[layout.line - 1]
        if line.lstrip("# ").startswith(("{", "[", "<")):
            continue
        if len(layout.names) > 1:
            yield layout._replace(rejoin=with_tensors_joined)
        elif len(words := line.lstrip("# ").split()) > 1:
            yield TableLayout(tuple(words), layout.line, SPACES)
        else:
            yield layout


def _is_number(cell: str) -> bool:
    if not _MAY_BE_A_NUMBER.search(cell):
        return False
    return number_or_none(cell, "," if "," in cell and "." not in cell else ".") is not None
