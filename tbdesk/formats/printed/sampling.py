"""Tests whether some lines repeat with a counter and named numbers. It needs no NumPy."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from tbdesk.formats.printed import words
from tbdesk.formats.printed.forms import LineForm, NamedNumber
from tbdesk.formats.printed.grammar import form_of
from tbdesk.formats.printed.kinds import KindSorter, LineKind
from tbdesk.formats.printed.shapes import number_from, shape_and_numbers

_MAX_WORDS_WITHOUT_COUNTER = 5


class _SampledLine(NamedTuple):
    heading: float
    """The counter of the last line that had no values."""
    counters: tuple[float, ...]
    values: tuple[float, ...]


def has_curve(lines: list[bytes], needed: int, max_shapes: int, is_alone: bool) -> bool:
    """A curve has at least `needed` points. Less is asked of a file that was opened by itself."""
    sorter = KindSorter()
    forms: dict[bytes, tuple[LineKind | None, LineForm]] = {}
    seen: defaultdict[LineKind, list[_SampledLine]] = defaultdict(list)
    heading = 0.0
    for line in lines:
        shape, numbers = shape_and_numbers(line)
        if shape not in forms:
            if len(forms) >= max_shapes:
                break
            forms[shape] = sorter.sort(form_of(shape))
        kind, form = forms[shape]
        counters = _numbers((form.epoch, *form.counters) if form.epoch else form.counters, numbers)
        if kind is None:
            heading = counters[0] if counters else heading
            continue
        rows = seen[kind]
        rows.append(_SampledLine(heading, counters, _numbers(form.values, numbers)))
        # Testing only when the number of lines has doubled keeps the time linear.
        if len(rows) >= needed and len(rows).bit_count() == 1 and _is_curve(kind, rows, needed, is_alone):
            return True
    return any(_is_curve(kind, rows, needed, is_alone) for kind, rows in seen.items() if len(rows) >= needed)


def _numbers(named: tuple[NamedNumber, ...], numbers: list[bytes]) -> tuple[float, ...]:
    return tuple((number_from(numbers[one.place]) or 0.0) if one.place >= 0 else float("nan") for one in named)


def _rises(counters: list[tuple[float, ...]], needed: int) -> bool:
    rises = sum(1 for before, after in pairwise(counters) if after > before)
    falls = sum(1 for before, after in pairwise(counters) if after < before)
    return rises >= needed - 1 and rises >= 2 * falls


def _is_curve(kind: LineKind, rows: list[_SampledLine], needed: int, is_alone: bool) -> bool:
    has_counter = _rises([row.counters for row in rows], needed) or _rises([(row.heading,) for row in rows], needed)
    has_fractions = any(not value.is_integer() for row in rows for value in row.values)
    varies = len({row.values for row in rows}) >= min(needed, 3)
    if any(map(words.is_training_metric, kind.names)):
        all_words = [*kind.label, *next(iter(kind.names)).split()]
        is_prose = len(all_words) > _MAX_WORDS_WITHOUT_COUNTER or not words.FILLERS.isdisjoint(
            map(str.lower, all_words)
        )
        return has_counter or (has_fractions and varies and len(rows) > 2 * needed and not is_prose)
    ranks = [rank for name in kind.counters if (rank := words.step_rank(name)) is not None]
    if not (has_counter and varies):
        return False
    if ranks and kind.has_metric:
        return True
    is_named = bool(kind.epoch_name) or (min(ranks, default=2) < 2 and (is_alone or len(kind.names) > 1))
    return has_fractions and (is_named or any(map(words.phase_in, kind.names)))
