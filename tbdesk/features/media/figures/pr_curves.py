"""The PR curves of one tag, with the runs overlaid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.charts.cards import RunTrack
from tbdesk.charts.figure import Axis, Figure, Pick
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.numbers import value_text
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.features.media.analysis.pr_curves import PrCurve

_COUNT_NAMES = ("True positives", "False positives", "True negatives", "False negatives")
_EXTENT = 0, 1.02  # The margin keeps a perfect curve away from the edges.


class ShownPrCurve(NamedTuple):
    entry: RunTrack
    step: int
    curve: PrCurve


class _ThresholdPicker:
    def __init__(self, curves: Sequence[ShownPrCurve]) -> None:
        self._curves = curves

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        distances = [
            np.hypot(frame.x.pixels(curve.recall) - x, frame.y.pixels(curve.precision) - y)
            for _, _, curve in self._curves
        ]
        nearest = min(range(len(distances)), key=lambda index: distances[index].min())
        entry, step, curve = self._curves[nearest]
        at = int(distances[nearest].argmin())
        shares = {"Threshold": curve.thresholds[at], "Precision": curve.precision[at], "Recall": curve.recall[at]}
        facts = [(name, f"{value:.4g}") for name, value in shares.items()]
        facts += [(name, value_text(count)) for name, count in zip(_COUNT_NAMES, curve.counts[:, at], strict=True)]
        return Pick(entry.key, f"{entry.label}, step {step:,}", [*facts, ("Area", f"{curve.area:.4f}")])

    def outline(self, frame: Frame, key: str) -> Shape | None:
        return None


def _subtitle(steps: set[int]) -> str:
    if len(steps) > 1:
        return f"Steps {min(steps):,} to {max(steps):,}"
    return f"Step {min(steps):,}" if steps else ""


def pr_figure(title: str, curves: Sequence[ShownPrCurve], notes: Sequence[str]) -> Figure:
    drawn = [shown for shown in curves if len(shown.curve.recall)]
    steps = {step for _, step, _ in curves}
    layers = []
    for entry, step, curve in drawn:
        label = f"{entry.label}: area {curve.area:.3f}"
        if len(steps) > 1:
            label += f", step {step:,}"
        recall, precision = curve.recall, curve.precision
        if recall[0] > 0:  # The line begins at a recall of 0, like the area under it.
            recall, precision = np.r_[0.0, recall], np.r_[precision[:1], precision]
        points = Points(recall, precision, None, np.full(len(recall), step), all_finite=True)
        layers.append(LineLayer(entry.key, label, entry.slot, [points]))
    empty_labels = [entry.label for entry, _, curve in curves if not len(curve.recall)]
    notes = [*notes, *(f"{label} has no positive predictions at any threshold" for label in empty_labels)]
    return Figure(
        title,
        Axis("Recall", extent=_EXTENT, is_named_on_screen=True),
        Axis("Precision", extent=_EXTENT, is_named_on_screen=True),
        tuple(layers),
        notes=tuple(notes[:2]),
        has_legend=True,
        picker=_ThresholdPicker(drawn) if drawn else None,
        subtitle=_subtitle(steps),
    )
