"""The ranked bar chart of importance."""

from collections.abc import Iterator

import numpy as np

from tbdesk.charts.bars import BarLayer, boxes, row_height
from tbdesk.charts.figure import Axis, Figure, Pick
from tbdesk.charts.palette import PALE
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import BarCaption, Shape
from tbdesk.features.sweeps.importance.ranking import Effect, Ranking
from tbdesk.model.text import counted

IMPORTANCE = "Which hyperparameter mattered"
MAX_BARS = 10
_MAX_THICKNESS = 28
_MIN_HEIGHT_FOR_TEXT = 10
_MAX_FAILURE_FACTS = 9


def _percent(value: float) -> str:
    return f"{value:.0f}%"


class _EffectLayer(BarLayer):
    def __init__(self, effects: tuple[Effect, ...]) -> None:
        self._effects = effects
        self.names = [effect.title for effect in effects]
        self._percents = 100 * np.array([effect.importance for effect in effects])
        super().__init__(self.names, [("Importance", 0)], self._percents[:, None], _percent)
        self.x_range = 0.0, 100.0

    def shapes(self, frame: Frame) -> Iterator[Shape]:
        middles = frame.y.pixels(np.arange(1.0, self.size + 1))
        thickness = min(_MAX_THICKNESS, 0.8 * row_height(frame))
        is_clear = np.array([effect.is_clear for effect in self._effects], np.bool_)
        for rows, slot in ((is_clear, 0), (~is_clear, PALE)):
            yield boxes(frame, np.zeros(rows.sum()), self._percents[rows], middles[rows], thickness, slot)

    def marks(self, frame: Frame) -> Iterator[Shape]:
        box = frame.box
        for row in self.rows_in(frame):
            effect, y = self._effects[row], frame.y.pixel(row + 1)
            if box.top < y < box.bottom and row_height(frame) >= _MIN_HEIGHT_FOR_TEXT:
                end = min(max(frame.x.pixel(self._percents[row]), box.left), box.right)
                text = f"{_percent(self._percents[row])} · {effect.direction}"
                yield BarCaption(box.left, end, box.right, y, text, is_faint=not effect.is_clear)

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        if (row := self.row_at(frame, y)) is None:
            return None
        effect = self._effects[row]
        facts = [("Importance", _percent(self._percents[row])), ("Effect", effect.direction)]
        failing = sorted((entry for entry in effect.ranges if entry.failed), key=lambda entry: -entry.failed)
        facts += [
            (entry.label, f"{entry.failed:,} of {counted(entry.runs, 'run')} failed")
            for entry in failing[:_MAX_FAILURE_FACTS]
        ]
        return Pick(self.names[row], self.names[row], facts)


def importance_figure(ranking: Ranking | None) -> Figure:
    """`ranking` is None while it is being worked out."""
    layer = _EffectLayer(ranking.effects[:MAX_BARS] if ranking else ())
    x = Axis("Share of the result’s variance (%)", extent=(0, 100), is_named_on_screen=True)
    figure = Figure(IMPORTANCE, x, layer.axis("", layer.names.__getitem__), (layer,), picker=layer, legend=())
    if ranking is None:
        return figure._replace(subtitle="Working…")
    subtitle = f"{ranking.result} of {counted(ranking.runs, 'run')}; {ranking.goal.sentence}"
    if ranking.facets > 1:
        x = x._replace(label=f"Share of the variance within each of {ranking.facets} facets (%)")
    if ranking.effects:
        subtitle += f"; {_percent(100 * (1 - ranking.explained))} is unexplained"
    remarks = list(ranking.notes)
    if len(ranking.effects) > MAX_BARS:
        remarks.append(f"These are the first {MAX_BARS} of {len(ranking.effects)}.")
    # A note takes a line or two from the bars, so the less important sentences share one.
    notes = *ranking.warnings[:1], " ".join(ranking.warnings[1:]), " ".join(remarks)
    return figure._replace(x=x, subtitle=subtitle, notes=tuple(filter(None, notes)))
