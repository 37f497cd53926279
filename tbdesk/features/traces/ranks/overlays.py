"""The charts that overlay all ranks in the Device queue and Utilization panels, on one aligned time axis."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Layer, Unit
from tbdesk.charts.palette import ALARM, HUES, PALE, hue_slot
from tbdesk.charts.steps import StepLayer
from tbdesk.features.traces.figures.device_charts import DelayLayer, kernel_delays, queue_length
from tbdesk.features.traces.figures.texts import MS
from tbdesk.features.traces.model import CounterSamples
from tbdesk.features.traces.ranks.board import rank_key
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ranks.summary import RankSummary
from tbdesk.model.pausing import Pausable
from tbdesk.workspace.charts import ChartView

_MAX_LINES = 128
_PERCENT = Axis("% of the time", extent=(0, 100), from_zero=True)
_DELAYS = "From launch to start (µs)"


class RankOverlay(NamedTuple):
    y: Axis
    samples_of: Callable[[RankSummary], CounterSamples]
    """Times are on the rank's own axis."""
    rows: list[int]
    """The ranks that have such samples."""


def overlays_of(run: RankRun, panel: str) -> dict[str, RankOverlay]:
    """The keys are the titles of the charts."""
    if panel == "device-queue":
        rows = [row for row, rank in enumerate(run.ranks) if len(rank.queued_ends)]
        overlays = {
            _DELAYS: RankOverlay(Axis("Microseconds", from_zero=True), _delays, rows),
            "Kernels waiting": RankOverlay(
                Axis("Kernels", Unit.COUNT, from_zero=True), lambda rank: queue_length(rank.queued, rank.length), rows
            ),
        }
    else:
        titles = {
            "work": "GPU busy (%)",
            "compute": "Compute (%)",
            "communication": "Communication (%)",
            "host": "Host in operators (%)",
        }
        overlays = {
            title: RankOverlay(
                _PERCENT, partial(_busy, name), [row for row, rank in enumerate(run.ranks) if name in rank.busy]
            )
            for name, title in titles.items()
        }
    return {title: overlay for title, overlay in overlays.items() if overlay.rows}


def overlay_board(run: RankRun, panel: str) -> Board:
    charts: Charts = {title: partial(_figure, run, title, one) for title, one in overlays_of(run, panel).items()}
    lacking = "GPU kernel with a known launch" if panel == "device-queue" else "operators or kernels"
    heading = f"All ranks of {run.folder}" if run.folder else "All ranks"
    section = Section("All ranks", charts, SectionLayout(1, 180, 420), "ranks", heading)
    return Board([section], f"These ranks have no {lacking}.")


def _delays(rank: RankSummary) -> CounterSamples:
    return CounterSamples(rank.queued.ends, (rank.queued.ends - rank.queued.starts) / 1000)


def _busy(name: str, rank: RankSummary) -> CounterSamples:
    return rank.busy[name]


def _figure(run: RankRun, title: str, overlay: RankOverlay, view: ChartView) -> Pausable[Figure]:
    has_own_colours = len(run.ranks) <= HUES
    # The straggler is drawn last, so that no other line covers it.
    rows = [row for row in overlay.rows if row != run.straggler_row][: _MAX_LINES - 1]
    rows += [row for row in overlay.rows if row == run.straggler_row]
    layers: list[Layer] = []
    for row in rows:
        rank, origin = run.ranks[row], run.origins[row]
        label, slot = rank_key(rank.rank.number), hue_slot(row)
        if row == run.straggler_row:
            label += " (straggler)"
        if not has_own_colours and run.straggler_row is not None:
            slot = ALARM if row == run.straggler_row else PALE
        if title == _DELAYS:
            layers.append(DelayLayer(label, slot, kernel_delays(rank.queued, rank.queued_ends), origin))
        else:
            times, values = overlay.samples_of(rank)
            layers.append(StepLayer(label, slot, (times + origin) / MS, values, False, False))
        yield
    swatches: tuple[tuple[str, int], ...] = ()
    if layers[0].slot == PALE:
        swatches = (*((layer.label, ALARM) for layer in layers if layer.slot == ALARM), ("Other ranks", PALE))
    end = max(origin + rank.length for origin, rank in zip(run.origins.tolist(), run.ranks, strict=True))
    return Figure(
        title,
        Axis("Aligned time (ms)" if run.groups else "Time (ms)", extent=(0, end / MS), is_named_on_screen=True),
        overlay.y,
        tuple(layers),
        notes=(f"Showing {len(rows)} of {len(overlay.rows):,} ranks",) if len(rows) < len(overlay.rows) else (),
        has_legend=True,
        index_label="",
        swatches=swatches,
    )
