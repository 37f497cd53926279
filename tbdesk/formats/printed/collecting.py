"""Reads the numbers of all lines in a piece of text, and learns the shapes that are new."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tbdesk.formats.printed import clocks
from tbdesk.formats.printed.failures import failure_line, may_show_failure
from tbdesk.formats.printed.forms import ABSENT, BarStyle, ClockForm, LineForm, NamedNumber
from tbdesk.formats.printed.grammar import form_of, heading_counter
from tbdesk.formats.printed.kinds import KindSorter, LineKind
from tbdesk.formats.printed.rows import BAR, EPOCH, HEADING, TIME, ColumnKey, PrintedBatch, Role, Rows, Stream, count_of
from tbdesk.formats.printed.scanning import Flags, Floats, Indices, ScannedPiece
from tbdesk.model.pausing import Pausable

MAX_FAILURE_LINES = 500
_MAX_SHAPES = 20_000
_MAX_SHAPE_BYTES = 16 << 20
_MAX_RANKS = 1024
_MAX_TOTALS = 3
_SHAPES_BETWEEN_PAUSES = 20
_RANK = ColumnKey(Role.COUNTER)


class _Shape(NamedTuple):
    kind: LineKind | None
    form: LineForm
    numbers: Mapping[ColumnKey, NamedNumber]
    may_show_failure: bool


class _ChosenLines:
    """Some lines of a piece, which may have different shapes."""

    def __init__(self, piece: ScannedPiece, groups: list[tuple[_Shape, Indices]]) -> None:
        self._piece = piece
        self.shapes = [shape for shape, _ in groups]
        self.indices = np.concatenate([indices for _, indices in groups])
        self.shape_numbers = np.repeat(np.arange(len(groups)), [len(indices) for _, indices in groups])
        if len(groups) > 1:
            order = self.indices.argsort(kind="stable")
            self.indices, self.shape_numbers = self.indices[order], self.shape_numbers[order]

    def column(self, key: ColumnKey) -> tuple[Floats, Flags]:
        numbers = [shape.numbers.get(key) for shape in self.shapes]
        places = np.array([number.place if number else ABSENT for number in numbers])
        values, is_present = self._piece.numbers(self.indices, places[self.shape_numbers])
        if any(number and number.scale != 1 for number in numbers):
            values *= np.array([number.scale if number else 1 for number in numbers])[self.shape_numbers]
        return values, is_present

    def having(self, flags: list[bool]) -> Flags:
        """Takes a flag for each shape, and returns one for each line."""
        return np.array(flags)[self.shape_numbers]


class RowCollector:
    def __init__(self, modified: float) -> None:
        self.modified = modified
        """When the file was last changed, for times that lack a part of the date."""
        self._sorter = KindSorter()
        self._numbers: dict[bytes, int] = {}
        self._shapes: list[_Shape] = []
        self._shape_bytes = 0
        self._totals: defaultdict[LineKind, list[int]] = defaultdict(list)

    def collect(self, data: bytes, offset: int, latest: Mapping[ColumnKey, float]) -> Pausable[PrintedBatch]:
        """`data` ends in a line end. `latest` is that of the batch before."""
        piece = ScannedPiece(data)
        groups = yield from self._group_by_shape(piece)
        offsets = piece.offsets + offset
        by_kind: defaultdict[LineKind, list[tuple[_Shape, Indices]]] = defaultdict(list)
        for shape, indices in groups:
            if shape.kind:
                by_kind[shape.kind].append((shape, indices))
        yield
        context = {key: _filled_forward(piece, groups, key, latest.get(key, np.nan)) for key in (EPOCH, HEADING, BAR)}
        rows: dict[Stream, Rows] = {}
        with_unnamed = {}
        assumptions = []
        for kind, kind_groups in by_kind.items():
            yield
            lines = _ChosenLines(piece, kind_groups)
            columns = {key: column[lines.indices] for key, column in context.items() if not np.isnan(column[-1])}
            presence = {}
            for key in {key: None for shape in lines.shapes for key in shape.numbers}:
                columns[key], is_present = lines.column(key)
                if not is_present.all():
                    presence[key] = is_present
            for clock in {shape.form.clock: None for shape in lines.shapes if shape.form.clock}:
                has_clock = lines.having([shape.form.clock == clock for shape in lines.shapes])
                times = columns.setdefault(TIME, np.full(len(lines.indices), np.nan))
                times[has_clock], assumption = self._times(piece, lines.indices[has_clock], clock)
                assumptions += [(kind, assumption)] if assumption else []
            rows |= self._streams(kind, lines, Rows(offsets[lines.indices], columns, presence))
            has_unnamed = lines.having([shape.form.has_unnamed for shape in lines.shapes])
            with_unnamed[kind] = count_of(offsets[lines.indices[has_unnamed]])
        suspects = _merged([indices for shape, indices in groups if shape.may_show_failure])[-4 * MAX_FAILURE_LINES :]
        failures = [failure_line(int(offsets[index]), piece.line(index)) for index in suspects.tolist()]
        unread = _merged([indices for shape, indices in groups if not shape.kind and _is_unread(shape.form)])
        return PrintedBatch(
            rows,
            tuple(filter(None, failures)),
            count_of(offsets[unread]),
            with_unnamed,
            tuple(assumptions),
            {key: float(column[-1]) for key, column in context.items()},
        )

    def _group_by_shape(self, piece: ScannedPiece) -> Pausable[list[tuple[_Shape, Indices]]]:
        if len(self._shapes) > _MAX_SHAPES or self._shape_bytes > _MAX_SHAPE_BYTES:
            self._numbers, self._shapes, self._shape_bytes = {}, [], 0
        try:
            numbers = np.fromiter(map(self._numbers.__getitem__, piece.shapes), np.int32, len(piece.shapes))
        except KeyError:
            for text in dict.fromkeys(piece.shapes):
                if text not in self._numbers:
                    self._numbers[text] = len(self._shapes)
                    self._shapes.append(self._learn(text))
                    self._shape_bytes += len(text)
                    if not len(self._shapes) % _SHAPES_BETWEEN_PAUSES:
                        yield
            numbers = np.fromiter(map(self._numbers.__getitem__, piece.shapes), np.int32, len(piece.shapes))
        order = numbers.argsort(kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
        groups.sort(key=lambda indices: indices[0])
        return [(self._shapes[numbers[indices[0]]], indices) for indices in groups]

    def _learn(self, text: bytes) -> _Shape:
        kind, form = self._sorter.sort(form_of(text))
        numbers = {}
        for role, partner_role, named in (
            (Role.VALUE, Role.MEAN, form.values),
            (Role.COUNTER, Role.TOTAL, form.counters),
        ):
            for number in named:
                numbers[ColumnKey(role, number.name)] = number
                if number.partner != ABSENT:
                    numbers[ColumnKey(partner_role, number.name)] = number._replace(place=number.partner)
        if form.epoch:
            numbers[EPOCH] = form.epoch
        if form.rank_place != ABSENT:
            numbers[_RANK] = NamedNumber("", form.rank_place)
        if counter := heading_counter(form):
            numbers[HEADING if form.bar is BarStyle.NONE else BAR] = counter
        is_suspect = may_show_failure(text) and (not form.counters or b"CANCELLED" in text or b"Traceback" in text)
        return _Shape(kind, form, numbers, is_suspect)

    def _times(self, piece: ScannedPiece, indices: Indices, clock: ClockForm) -> tuple[Floats, str]:
        def read(place: int, are_seconds: bool) -> Floats:
            return piece.numbers(indices, np.full(len(indices), place), are_seconds)[0]

        with np.errstate(all="ignore"):
            return clocks.times_from(clock, read, self.modified)

    def _streams(self, kind: LineKind, lines: _ChosenLines, rows: Rows) -> dict[Stream, Rows]:
        written_ranks = np.array([float(shape.form.rank or "nan") for shape in lines.shapes])[lines.shape_numbers]
        ranks = np.fmax(rows.column(_RANK), written_ranks)
        ranks = np.where((ranks >= 0) & (ranks < _MAX_RANKS), ranks, -1).astype(np.int64)
        totals = np.zeros(len(ranks), np.int64)
        if kind.bar is not BarStyle.NONE and kind.counters:
            totals = self._bar_totals(kind, rows.column(ColumnKey(Role.TOTAL, kind.counters[0])))
        keys = totals * (_MAX_RANKS + 1) + ranks + 1
        is_one_stream = keys.min() == keys.max()
        streams = {}
        for first in [0] if is_one_stream else sorted(np.unique(keys, return_index=True)[1].tolist()):
            stream = Stream(kind, str(ranks[first]) if ranks[first] >= 0 else "", int(totals[first]))
            streams[stream] = rows if is_one_stream else rows.chosen(keys == keys[first])
        return streams

    def _bar_totals(self, kind: LineKind, column: Floats) -> Indices:
        """A total that changes with every epoch must not make ever more curves, so the later ones count as one."""
        totals = np.where((column > 0) & (column < 1e12), column, 0).astype(np.int64)
        known = self._totals[kind]
        while len(known) < _MAX_TOTALS and len(others := totals[~np.isin(totals, known)]):
            known.append(int(others[0]))
        return np.where(np.isin(totals, known), totals, known[-1])


def _is_unread(form: LineForm) -> bool:
    is_heading = form.bar is not BarStyle.NONE or form.epoch or heading_counter(form)
    return form.has_numbers and (bool(form.values) or not is_heading)


def _merged(groups: list[Indices]) -> Indices:
    return np.sort(np.concatenate(groups)) if groups else np.empty(0, np.int64)


def _filled_forward(piece: ScannedPiece, groups: list[tuple[_Shape, Indices]], key: ColumnKey, start: float) -> Floats:
    """Returns for each line the number of the last line that had one, and `start` before the first of them."""
    sources = [(shape, indices) for shape, indices in groups if key in shape.numbers]
    if not sources:
        return np.full(len(piece.shapes), start)
    lines = _ChosenLines(piece, sources)
    lengths = np.diff(lines.indices, prepend=0, append=len(piece.shapes))
    return np.repeat(np.concatenate(([start], lines.column(key)[0])), lengths)
