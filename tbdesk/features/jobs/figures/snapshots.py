"""The charts of memory snapshots: each GPU's levels over time, and the source lines that hold its peak."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tbdesk.charts.bars import BarLayer
from tbdesk.charts.board import Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Layer, Pick, Unit
from tbdesk.charts.memory_verdict import out_of_memory_sentence, peak_sentence
from tbdesk.charts.numbers import bytes_text
from tbdesk.charts.palette import ALARM
from tbdesk.charts.scale import Frame
from tbdesk.charts.steps import RuleLayer, StepLayer, horizontal_line
from tbdesk.model.colours import SLOTS_PER_DASH
from tbdesk.model.memory_snapshots import DeviceHistory, MemorySnapshot, PeakShare
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.workspace.charts import ChartView

SOURCE_LINES_TITLE = "Source lines that hold the peak of"
_MAX_BARS = 12
_ALLOCATED_SLOT, _RESERVED_SLOT, _PEAK_SLOT = 0, 1, 2 + SLOTS_PER_DASH

NamedSnapshots = Sequence[tuple[str, MemorySnapshot]]


def snapshot_sections(snapshots: NamedSnapshots) -> list[Section]:
    histories = _histories(snapshots)
    sections = []
    for name, history in histories:
        # Titles are unique within a panel.
        subject = f"{name}, GPU {history.device}" if len(snapshots) > 1 else f"GPU {history.device}"
        levels_title, lines_title = f"Memory of {subject}", f"{SOURCE_LINES_TITLE} {subject}"
        charts = Charts()
        if len(history.allocated) > 1:
            charts[levels_title] = partial(_levels, levels_title, history)
        charts[lines_title] = partial(_source_lines, lines_title, history)
        sections.append(Section(subject, charts, SectionLayout(1, 250, 420), None))
    return sections


def snapshot_verdict(snapshots: NamedSnapshots) -> tuple[str, str]:
    """Returns a headline and more detail, for a GPU that ran out of memory or else the one with the highest peak."""
    if not (histories := _histories(snapshots)):
        return "", ""
    name, history = max(histories, key=lambda entry: (bool(entry[1].out_of_memory), entry[1].peak))
    prefix = f"{name}: " if len(snapshots) > 1 else ""
    if failure := out_of_memory_sentence(history):
        return prefix + failure, peak_sentence(history)
    return prefix + peak_sentence(history), ""


def _histories(snapshots: NamedSnapshots) -> list[tuple[str, DeviceHistory]]:
    return [(name, history) for name, snapshot in snapshots for history in snapshot.devices]


def _levels(title: str, history: DeviceHistory, view: ChartView) -> Pausable[Figure]:
    log_x, log_y = bool(view.log_x), bool(view.log_y)
    if history.seconds is None:
        x, x_axis = np.arange(float(len(history.allocated))), Axis("Entry of the history", Unit.COUNT, log_x)
    else:
        x, x_axis = history.seconds, Axis("Time since the history began", Unit.DURATION, log_x)
    peak_label = f"Peak {bytes_text(history.peak, 4)}"
    layers: list[Layer] = [StepLayer("Allocated", _ALLOCATED_SLOT, x, history.allocated, log_x, log_y)]
    yield
    layers.append(StepLayer("Reserved", _RESERVED_SLOT, x, history.reserved, log_x, log_y))
    layers.append(horizontal_line(peak_label, _PEAK_SLOT, history.peak, (0, float(x[-1])), view))
    if history.out_of_memory:
        layers.append(RuleLayer("Out of memory", x[[event.row for event in history.out_of_memory]], ALARM))
    # The margin keeps a last event off the chart's edge.
    x_axis = x_axis._replace(extent=(0, float(x[-1]) * 1.01 or 1), is_named_on_screen=history.seconds is None)
    y_axis = Axis("Memory", Unit.BYTES, log_y, from_zero=True)
    return Figure(title, x_axis, y_axis, tuple(layers), bool(view.clip_outliers), has_legend=True, index_label="")


class _ShareLayer(BarLayer):
    def __init__(self, shares: Sequence[PeakShare], peak: int) -> None:
        sizes = np.array([share.size for share in shares], np.float64).reshape(-1, 1)
        super().__init__([share.label for share in shares], [("Held", _ALLOCATED_SLOT)], sizes, bytes_text)
        self._shares, self._peak = shares, peak

    def pick(self, frame: Frame, x: float, y: float) -> Pick | None:
        if (row := self.row_at(frame, y)) is None:
            return None
        share = self._shares[row]
        facts = [
            ("Held", bytes_text(share.size, 4)),
            ("Share of the peak", f"{share.size / max(self._peak, 1):.1%}"),
            ("Allocations", f"{share.allocations:,}" if share.allocations else ""),
            ("Function", share.function),
            ("File", share.path),
        ]
        return Pick(share.label, share.label, [fact for fact in facts if fact[1]])


def _source_lines(title: str, history: DeviceHistory, view: ChartView) -> Pausable[Figure]:
    yield
    shares = list(history.at_peak)
    if len(shares) > _MAX_BARS:
        rest = shares[_MAX_BARS - 1 :]
        shares[_MAX_BARS - 1 :] = [PeakShare(counted(len(rest), "other line"), sum(share.size for share in rest))]
    layer = _ShareLayer(shares, history.peak)
    names = [share.label for share in shares]
    notes = () if shares else ("Nothing is allocated",)
    if shares and len(history.allocated) == 1:
        notes = ("The snapshot has no history, so this is what was allocated when it was taken",)
    axes = Axis("Memory", Unit.BYTES), layer.axis("Source line", names.__getitem__)
    return Figure(title, *axes, (layer,), notes=notes, has_legend=False, picker=layer, legend=())
