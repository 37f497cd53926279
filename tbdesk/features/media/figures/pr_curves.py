"""The PR curves of one tag, with the runs overlaid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbdesk.charts.figure import Axis, Figure, Pick
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.charts.numbers import value_text
from tbdesk.charts.scale import Frame
from tbdesk.charts.shapes import Shape
from tbdesk.features.media.analysis.pr_curves import PrCurve
from tbdesk.features.media.figures.cards import RunTrack

COUNTS = ("True positives", "False positives", "True negatives", "False negatives")
_EXTENT = 0, 1.02  # So that a perfect curve stands clear of the edges.


class ShownPrCurve(NamedTuple):
    entry: RunTrack
    step: int
    curve: PrCurve


class _ThresholdPicker:
    def __init__(self, curves: Sequence[ShownPrCurve]) -> None:
        self._curves = curves

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        distances = [
            np.hypot(frame.x.pixels(one.recall) - x, frame.y.pixels(one.precision) - y) for _, _, one in self._curves
        ]
        nearest = min(range(len(distances)), key=lambda index: distances[index].min())
        (entry, step, curve), at = self._curves[nearest], int(distances[nearest].argmin())
        shares = {"Threshold": curve.thresholds[at], "Precision": curve.precision[at], "Recall": curve.recall[at]}
        facts = [(name, f"{value:.4g}") for name, value in shares.items()]
        facts += [(name, value_text(count)) for name, count in zip(COUNTS, curve.counts[:, at], strict=True)]
        return Pick(entry.key, f"{entry.label}, step {step:,}", [*facts, ("Area", f"{curve.area:.4f}")])

    def outline(self, frame: Frame, key: str) -> Shape | None:
        return None


def pr_figure(title: str, curves: Sequence[ShownPrCurve], notes: Sequence[str]) -> Figure:
    drawn, layers = [one for one in curves if len(one.curve.recall)], []
    steps = {step for _, step, _ in curves}
    for entry, step, curve in drawn:
        label = f"{entry.label}: area {curve.area:.3f}" + f", step {step:,}" * (len(steps) > 1)
        held = int(curve.recall[0] > 0)  # It begins at a recall of 0, as its area does.
        recall, precision = np.r_[[0.0] * held, curve.recall], np.r_[curve.precision[:held], curve.precision]
        points = Points(recall, precision, None, np.full(len(recall), step), all_finite=True)
        layers.append(LineLayer(entry.key, label, entry.slot, [points]))
    notes = [
        *notes,
        *(f"{one.entry.label} predicts nothing at any threshold" for one in curves if not len(one.curve.recall)),
    ]
    return Figure(
        *(
            title,
            Axis("Recall", extent=_EXTENT, is_named_on_screen=True),
            Axis("Precision", extent=_EXTENT, is_named_on_screen=True),
            tuple(layers),
        ),
        notes=tuple(notes[:2]),
        has_legend=True,
        picker=_ThresholdPicker(drawn) if drawn else None,
        subtitle=f"Step {min(steps):,}"
        if len(steps) == 1
        else f"Steps {min(steps):,} to {max(steps):,}"
        if steps
        else "",
    )
