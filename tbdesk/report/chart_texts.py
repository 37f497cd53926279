"""A chart's titles, axes, legend and annotations, as the report's scripts take them."""

import math
from typing import Any

from tbdesk.charts.figure import Axis, Figure
from tbdesk.charts.palette import DASHED_GREY
from tbdesk.charts.scale import Scale
from tbdesk.model.math_text import MathText, Span, formatted
from tbdesk.report.paths import PathRemover
from tbdesk.report.styles import LineStyles
from tbdesk.workspace.charts import ChartView

_MAX_ROW_NAMES = 1500
_MAX_NAME_LENGTH = 200
_UNFOLDED_MARK = "▾ "  # A report cannot fold rows.


class ChartTexts:
    def __init__(self, styles: LineStyles, paths: PathRemover) -> None:
        self._styles, self._paths = styles, paths

    def label(self, label: str) -> str | list[Span]:
        return self._paths.clean_spans(label) if isinstance(label, MathText) else self._paths.clean(label)

    def of_figure(self, figure: Figure, view: ChartView) -> dict[str, Any]:
        clean = self._paths.clean
        data: dict[str, Any] = {
            "title": self.label(figure.title),
            "subtitle": clean(figure.subtitle),
            "notes": list(map(clean, figure.notes)),
            "captions": list(map(clean, figure.captions)),
            "indexLabel": clean(figure.index_label),
            "legend": self._legend(figure) if figure.has_legend or figure.dashes else [],
            "annotations": self._annotations(figure, view),
        }
        if bar := figure.colour_bar:
            ticks = [(float(position), clean(text)) for position, text in bar.ticks]
            styles = list(map(self._styles.style, bar.slots))
            return data | {"colourBar": {"label": clean(bar.label), "styles": styles, "ticks": ticks, "span": bar.span}}
        return data

    def _legend(self, figure: Figure) -> list[dict[str, Any]]:
        """An entry that stands for one layer has its index, and can switch it off."""
        listed = figure.swatches or figure.dashes or [(layer.label, layer.slot) for layer in figure.layers]
        filled = {slot for _, slot in figure.swatches if slot != DASHED_GREY}
        return [
            {
                "label": self.label(label),
                "style": None if slot == -1 else self._styles.style(slot),
                "filled": slot in filled,
                "layer": None if figure.swatches or figure.dashes else index,
            }
            for index, (label, slot) in enumerate(listed)
        ]

    def _annotations(self, figure: Figure, view: ChartView) -> list[dict[str, Any]]:
        axes = {"x": figure.x, "y": figure.y}
        lines = [(one.axis, one.value, one.label, False) for one in view.references if axes[one.axis].has_numbers]
        lines += [("x", note.step, note.text, True) for note in figure.step_notes if figure.x.is_step]
        return [
            {"axis": axis, "value": value, "label": self.label(formatted(typed)), "isNote": is_note}
            for axis, value, typed, is_note in lines
        ]

    def of_axis(self, axis: Axis, first: Scale, whole: Scale) -> dict[str, Any]:
        clean = self._paths.clean
        data: dict[str, Any] = {
            "label": self.label(axis.label),
            "isNamed": axis.is_named_on_screen,
            "unit": axis.unit.name,
            "log": first.log,
            "fromZero": axis.from_zero,
            "isStep": axis.is_step,
            "first": (first.low, first.high),
            "whole": (whole.low, whole.high),
        }
        if axis.ticks is not None:
            data["ticks"] = [(float(value), clean(text)) for value, text in axis.ticks]
        elif axis.names and axis.extent:
            count = int(axis.extent[1])
            rows = range(1, count + 1, max(1, math.ceil(count / _MAX_ROW_NAMES)))
            names = axis.headings[:_MAX_ROW_NAMES] or ((row, axis.names(row)) for row in rows)
            data["rows"] = [(row, clean(name[:_MAX_NAME_LENGTH].removeprefix(_UNFOLDED_MARK))) for row, name in names]
        return data
