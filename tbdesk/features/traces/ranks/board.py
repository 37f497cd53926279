"""The charts of the Ranks panel."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from tbdesk.charts.bars import RowLayer
from tbdesk.charts.board import Board, Charts, Section, SectionLayout
from tbdesk.charts.figure import Axis, Figure, Unit
from tbdesk.charts.heat_map import HeatMapLayer
from tbdesk.charts.stacked_rows import StackedRowLayer
from tbdesk.features.traces.analysis.steps import IDLE_PARTS
from tbdesk.features.traces.figures.step_bars import PART_SLOTS
from tbdesk.features.traces.figures.texts import MS, kernel_name, length_text
from tbdesk.features.traces.ranks.heat import MEASURES, heat_tables
from tbdesk.features.traces.ranks.notes import notes_on
from tbdesk.features.traces.ranks.run import RankRun
from tbdesk.features.traces.ranks.verdict import ranks_verdict
from tbdesk.model.pausing import Pausable
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import ChartView

TIMES = "Time of each rank (ms)"
WAITS = "Wait and transfer (ms)"
_SLOTS = {**PART_SLOTS, "Transfer": PART_SLOTS["Communication"], "Wait for other ranks": 6}
_MIN_TOP_SHARE = 0.1
"""A heat map's colours reach at least this share of the usual step or collective."""


def rank_key(number: int) -> str:
    return f"Rank {number}"


def default_measure(run: RankRun) -> str:
    return "lateness" if run.groups else "compute"


def min_chart_height(run: RankRun) -> int:
    return min(190 + 4 * len(run.ranks), 420)


def ranks_board(run: RankRun, measure: str) -> Board:
    """`measure` is a key of MEASURES. Call `heat_tables` first, unless this thread may be slow."""
    tables = heat_tables(run)
    bars: Charts = {TIMES: partial(_bars_figure, run, TIMES, _time_parts(run))}
    heat_maps = Charts()
    if not np.isnan(tables.by_step[measure]).all():
        title = f"{MEASURES[measure]} in each step (ms)"
        heat_maps[title] = partial(_steps_figure, run, title, measure)
    if run.groups:
        waits = {"Transfer": run.waits.transfers, "Wait for other ranks": run.waits.waits}
        bars[WAITS] = partial(_bars_figure, run, WAITS, waits)
        if measure not in tables.by_collective:
            measure = "lateness"
        title = f"{MEASURES[measure]} in each collective (ms)"
        heat_maps[title] = partial(_collectives_figure, run, title, measure)
    min_height = min_chart_height(run)
    max_height = min(180 + 36 * len(run.ranks), 700)
    verdict = ranks_verdict(run)
    return Board(
        [Section("", bars | heat_maps, SectionLayout(2 if run.groups else 1, min_height, max_height), None)],
        verdict=" ".join([f"{verdict.headline}.", verdict.evidence, *notes_on(run)]),
    )


def _time_parts(run: RankRun) -> dict[str, Floats]:
    names = ("Compute", "Communication", "Copies", "Waiting for input", *IDLE_PARTS)
    breakdowns = (rank.breakdown for rank in run.ranks)
    times = np.array(
        [(one.compute, one.exposed_communication, one.memory, *one.idle_causes) for one in breakdowns], float
    )
    return {name: column for name, column in zip(names, times.T, strict=True) if column.any() or name == "Compute"}


def _keys(run: RankRun) -> list[str]:
    return [rank_key(number) for number in run.numbers]


def _rank_axis(run: RankRun, layer: RowLayer) -> Axis:
    names = _keys(run)
    if run.straggler_row is not None:
        names[run.straggler_row] = f"▶ {names[run.straggler_row]}"
    return layer.axis("", names.__getitem__)


def _bars_figure(run: RankRun, title: str, parts: Mapping[str, Floats], view: ChartView) -> Pausable[Figure]:
    swatches = tuple((name, _SLOTS[name]) for name in parts)
    values = np.column_stack([*parts.values()]) / MS
    layer = StackedRowLayer(_keys(run), swatches, values, lambda time: length_text(time * MS))
    yield
    x = Axis("Milliseconds", from_zero=True)
    return Figure(title, x, _rank_axis(run, layer), (layer,), has_legend=True, picker=layer, swatches=swatches)


def _steps_figure(run: RankRun, title: str, measure: str, view: ChartView) -> Pausable[Figure]:
    def describe(row: int, column: int) -> list[tuple[str, str]]:
        times = {MEASURES[name]: table[row, column] for name, table in tables.by_step.items()}
        return [("Step", tables.step_names[column]), *_known_times(times)]

    tables = heat_tables(run)
    yield
    usual = run.median_window / len(tables.step_names)
    return _heat_figure(run, title, "Steps, in order", tables.by_step[measure], describe, usual)


def _collectives_figure(run: RankRun, title: str, measure: str, view: ChartView) -> Pausable[Figure]:
    def describe(row: int, column: int) -> list[tuple[str, str]]:
        call = tables.collectives[column]
        names = {
            "Collective": kernel_name(call.name)[:60],
            "Step": call.step,
            "Group": call.group,
            "Seq": call.sequence,
        }
        times = {name.capitalize(): table[row, column] for name, table in tables.by_collective.items()}
        return [*((label, str(name)) for label, name in names.items() if name not in (None, "")), *_known_times(times)]

    tables = heat_tables(run)
    yield
    usual = run.waits.transfers.sum() / run.waits.counts.sum()
    notes = []
    if len(tables.collectives) < run.collective_count:
        notes.append(f"Showing the first {len(tables.collectives):,} of {run.collective_count:,} collectives")
    return _heat_figure(
        run, title, "Matched collectives, in order", tables.by_collective[measure], describe, usual, notes
    )


def _known_times(times: Mapping[str, float]) -> list[tuple[str, str]]:
    return [(label, length_text(float(time))) for label, time in times.items() if not np.isnan(time)]


def _heat_figure(
    run: RankRun,
    title: str,
    x_label: str,
    times: Floats,
    describe: Callable[[int, int], list[tuple[str, str]]],
    usual_time: float,
    notes: Sequence[str] = (),
) -> Figure:
    layer = HeatMapLayer(_keys(run), times / MS, describe, _MIN_TOP_SHARE * usual_time / MS)
    x = Axis(x_label, Unit.COUNT, extent=layer.x_range, is_named_on_screen=True)
    return Figure(
        title,
        x,
        _rank_axis(run, layer),
        (layer,),
        notes=tuple(notes),
        has_legend=True,
        picker=layer,
        swatches=layer.swatches,
    )
