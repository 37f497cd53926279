"""The charts of a comparison."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from tbdesk.charts.bars import BarLayer
from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure
from tbdesk.charts.palette import PALE
from tbdesk.features.traces.comparison.changes import CostChange, TraceComparison
from tbdesk.features.traces.comparison.wording import comparison_verdict
from tbdesk.features.traces.figures.texts import MS, kernel_name, length_text
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView

_SERIES = (("Before", PALE), ("After", 0))
_MAX_NAMES = 7


def comparison_board(comparison: TraceComparison, pair: int | None = None) -> Board:
    """Shows one pair of traces, or by default their mean."""
    changes = comparison.overall if pair is None else comparison.pairs[pair].changes
    noun, work = changes.work
    work = work[:_MAX_NAMES]
    if noun == "kernel":
        work = [row._replace(name=kernel_name(row.name[:1000])) for row in work]
    parts = [row for row in changes.parts if row.before or row.after]
    step_charts = _chart("Time of one step", [changes.median_step, *parts])
    step_charts |= _chart(f"{noun.capitalize()}s that changed most", work)
    ranks = comparison.pairs if len(comparison.pairs) > 1 else []
    rank_charts = Charts()
    for part, title in enumerate(("Compute of each rank", "Exposed communication of each rank")):
        rank_charts |= _chart(title, [one.changes.parts[part]._replace(name=f"Rank {one.after.rank}") for one in ranks])
    return Board(
        [
            Section("One step" if ranks else "", step_charts, SectionLayout(2, 190, 700), None),
            Section("Ranks", rank_charts, SectionLayout(2, 190, 700), None),
        ],
        verdict=". ".join(comparison_verdict(comparison, pair)),
    )


def _chart(title: str, rows: Sequence[CostChange]) -> Charts:
    return {title: partial(_figure, title, rows)} if rows else {}


def _axis_names(names: Sequence[str]) -> list[str]:
    """An axis has no room for a kernel's template and arguments, except for a word that tells two kernels apart."""
    stems = [re.split("(?<=.)[<(]", name, maxsplit=1)[0] for name in names]
    words = [re.findall(r"\w+", name[len(stem) :]) for name, stem in zip(names, stems, strict=True)]
    labels = []
    for row, stem in enumerate(stems):
        others = [set(words[other]) for other in range(len(stems)) if other != row and stems[other] == stem]
        own_words = [word for word in words[row] if others and not all(word in theirs for theirs in others)]
        labels.append(f"{stem}<{own_words[0]}>" if own_words else stem)
    return [label.replace("Exposed communication", "Exposed comm.") for label in labels]


def _figure(title: str, rows: Sequence[CostChange], view: ChartView) -> Pausable[Figure]:
    names = [row.name for row in rows]
    values = np.array([(row.before, row.after) for row in rows]) / MS
    keys = [f"{title} {number}" for number in range(len(rows))]
    bars = BarLayer(names, _SERIES, values, lambda time: length_text(time * MS), keys)
    yield
    return Figure(
        title,
        Axis("Time in one step (ms)", from_zero=True, is_named_on_screen=True),
        bars.axis("", _axis_names(names).__getitem__),
        (bars,),
        has_legend=True,
        picker=bars,
        swatches=_SERIES,
    )
