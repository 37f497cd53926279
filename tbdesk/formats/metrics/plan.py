"""Decides what each column of a table of metrics means."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum
from itertools import islice
from typing import NamedTuple

from tbdesk.formats.lines import spelling
from tbdesk.formats.lines.layout import folded
from tbdesk.formats.lines.spelling import MIN_UNIX_TIME, SERIAL_DAYS
from tbdesk.formats.metrics import names
from tbdesk.formats.metrics.sample import SampleColumn, TableSample
from tbdesk.formats.metrics.start import TableStart
from tbdesk.formats.metrics.step_search import StepFit, StepSearch
from tbdesk.model.previews import MetricsChoice

_WANDB_RANGE = re.compile(r".+ - .+__M(?:IN|AX)", re.DOTALL)


class TableWriter(Enum):
    """The programs whose tables need rules of their own."""

    ANY = "any"
    RAY = "Ray Tune"
    WANDB = "W&B"
    MONITOR = "Gym's monitor"
    TRAINER = "Hugging Face Trainer"


class TablePlan(NamedTuple):
    """The names of the columns that have a role. A name is empty if no column has it."""

    writer: TableWriter
    step: str
    epoch: str
    """At each rise of this column, the step starts again."""
    clock: str
    runs: tuple[str, ...]
    prefix: str
    """Its value goes before every tag of its row."""
    phase: str
    """Its value, such as `val`, goes before those tags that several phases have."""
    tag: str
    """`tag` and `value` are set for a table that has a row for each point."""
    value: str
    own_counts: frozenset[float]
    """What validation rows have in the step column, if that is no step of the training."""
    fractional_step: str
    """A column that would be the step if it held whole numbers."""
    is_ordered: bool
    """If the rows are in no order, a step that goes back is no restart."""
    main: str = ""
    main_labels: tuple[str, ...] = ()
    """The main curve is column `main` in the rows that have these values in `shared_labels`."""
    shared: frozenset[str] = frozenset()
    """The columns that several phases fill."""

    @property
    def counts_epochs(self) -> bool:
        return not self.epoch and self.step.lower().rpartition("/")[2].strip() in ("epoch", "epochs")

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(name for name in (*self.runs, self.prefix, self.phase, self.tag) if name)

    @property
    def has_runs_as_prefix(self) -> bool:
        """The prefixes are trainings with their own steps, and not parts of one training."""
        return folded(self.prefix) in ("run", "seed")

    @property
    def shared_labels(self) -> tuple[str, ...]:
        """The columns that tell apart the series of one training."""
        prefix = "" if self.has_runs_as_prefix else self.prefix
        return tuple(name for name in (prefix, self.phase, self.tag) if name)

    @property
    def choice(self) -> MetricsChoice:
        return MetricsChoice(self.step, self.runs[0] if self.runs else "", self.clock)

    def reads_like(self, other: "TablePlan") -> bool:
        """Which curve is the longest may change as a file grows. That is no reason to read it again."""
        return self._replace(main=other.main, main_labels=other.main_labels) == other


def make_plan(start: TableStart, sample: TableSample, choice: MetricsChoice, is_trainer: bool = False) -> TablePlan:
    columns = sample.columns
    by_key = {folded(name): name for name in reversed(columns) if name not in choice}

    def first(*keys: str) -> str:
        return next((by_key[key] for key in keys if key in by_key), "")

    writer = TableWriter.TRAINER if is_trainer else _writer(start)
    tag = first("tag", "metric", "key", "name", "metricname", "variable") if "value" in by_key else ""
    if tag and folded(tag) in ("key", "variable") and columns[tag].is_numeric:
        tag = ""
    prefix_keys = ["run"]
    if writer is not TableWriter.RAY:
        prefix_keys += ["split", "subset"]
        if (first_key := folded(next(iter(columns), ""))) in ("seed", "phase", "mode"):
            prefix_keys.append(first_key)
    prefix = "" if is_trainer else first(*prefix_keys)
    phase = "" if writer is not TableWriter.ANY else _phase_column(sample, {prefix, tag, *choice})
    clock = _clock_column(sample, writer, choice) if choice.time is None else choice.time
    run = (
        "" if choice.run is None and writer in (TableWriter.RAY, TableWriter.WANDB, TableWriter.TRAINER) else choice.run
    )
    search = StepSearch(sample, [name for name in (prefix, phase, tag) if name], {clock}, run)
    fit, fractional_step = _step_fit(start, sample, search, writer, choice.step)
    plan = TablePlan(
        writer,
        fit.step,
        fit.epoch,
        clock,
        fit.runs,
        prefix,
        phase,
        tag,
        value=first("value") if tag else "",
        own_counts=frozenset(),
        fractional_step=fractional_step,
        is_ordered=fit.movement.falls <= max(2, fit.movement.rises / 2),
        main=first("value") if tag else fit.main,
    )
    plan = plan._replace(main_labels=_main_labels(sample, plan), shared=_shared_columns(sample, phase))
    return plan._replace(own_counts=_own_counts(sample, plan))


def _writer(start: TableStart) -> TableWriter:
    if start.monitor_start is not None:
        return TableWriter.MONITOR
    if {"trainingiteration", "timethisiters"} <= set(map(folded, start.header)):
        return TableWriter.RAY
    # An export by step has always been one run with a tag for each column, and those names never change.
    if any(map(_WANDB_RANGE.fullmatch, start.header[:4])) and folded(start.header[0]) not in names.USUAL_STEPS:
        return TableWriter.WANDB
    return TableWriter.ANY


def _step_fit(
    start: TableStart, sample: TableSample, search: StepSearch, writer: TableWriter, chosen: str | None
) -> tuple[StepFit, str]:
    """Also returns the column that would be the step if it had no fractions."""
    if chosen is None:
        if writer is TableWriter.WANDB:
            chosen = start.header[0]
        elif writer is TableWriter.TRAINER and "step" in sample.columns:
            chosen = "step"
        elif writer is TableWriter.MONITOR or (start.document and start.document.is_ragged):
            chosen = ""
    if chosen is None:
        if fit := search.best():
            return fit, ""
        counters = (name for name in sample.columns if names.counter_rank(name) is not None)
        chosen = next((name for name in counters if _has_fractions(sample.columns[name])), "")
        # Before its first row, a table has only its names to go by.
        if not sample.size:
            ranks = {name: rank for name in sample.columns if (rank := names.counter_rank(name)) is not None}
            chosen = min(ranks, key=ranks.__getitem__, default="")
    if chosen and _has_fractions(sample.columns[chosen]):
        # The column still shows where one run ends and the next begins.
        return search.fit(chosen)._replace(step="", epoch=""), chosen
    return search.fit(chosen), ""


def _has_fractions(column: SampleColumn) -> bool:
    return column.is_numeric and not column.is_whole


def _phase_column(sample: TableSample, taken: set[str | None]) -> str:
    for name, column in sample.columns.items():
        if names.is_phase_name(name) and name not in taken and column.distinct_count > 1 and not column.is_numeric:
            return name
    return ""


def _clock_column(sample: TableSample, writer: TableWriter, choice: MetricsChoice) -> str:
    if writer is TableWriter.MONITOR:
        return "t"
    if writer in (TableWriter.WANDB, TableWriter.TRAINER):
        return ""
    columns = {name: column for name, column in sample.columns.items() if column.texts and name not in choice}
    by_key = {folded(name): name for name in reversed(columns)}
    usual = [by_key[key] for key in names.USUAL_CLOCKS if key in by_key]
    return next((name for name in [*usual, *columns] if _holds_times(name, columns[name], name in usual)), "")


def _holds_times(name: str, column: SampleColumn, is_usual: bool) -> bool:
    texts = list(islice(column.texts.values(), 5))
    is_named = names.is_time_name(name)
    if (is_named or ":" in texts[0]) and any(map(spelling.moment, texts)):
        return is_usual or len(column.texts) == 1 or column.distinct_count > 1
    if not (is_named and column.is_numeric):
        return False
    numbers = list(column.numbers.values())
    if any(MIN_UNIX_TIME < number < 1e19 for number in numbers):
        # A duration in nanoseconds is a large number too, but does not rise within a narrow range.
        return is_usual or (numbers[0] < numbers[-1] < 1.1 * numbers[0] and "total" not in names.words_of(name))
    is_serial = all(SERIAL_DAYS[0] < number < SERIAL_DAYS[1] for number in numbers) and not column.is_whole
    return is_serial and folded(name) in ("walltime", "timestamp", "date", "datetime")


def _labels_in(sample: TableSample, columns: Sequence[str], row: int) -> tuple[str, ...]:
    return tuple(sample.columns[name].texts.get(row, "") for name in columns)


def _main_labels(sample: TableSample, plan: TablePlan) -> tuple[str, ...]:
    rows = sample.columns[plan.main].texts if plan.main else range(sample.size)
    counts = Counter(_labels_in(sample, plan.shared_labels, row) for row in rows)
    return max(counts, key=counts.__getitem__, default=())


def _shared_columns(sample: TableSample, phase: str) -> frozenset[str]:
    if not phase:
        return frozenset()
    phases = sample.columns[phase].texts
    return frozenset(
        name
        for name, column in sample.columns.items()
        if names.counter_rank(name) is None and len({phases[row] for row in column.texts if row in phases}) > 1
    )


def _own_counts(sample: TableSample, plan: TablePlan) -> frozenset[float]:
    """Finds each kind of row that always has the same count, such as the size of the validation set."""
    if not (plan.step and plan.main) or plan.tag:
        return frozenset()
    steps, main = sample.columns[plan.step].numbers, sample.columns[plan.main].texts
    epochs = sample.columns[plan.epoch].numbers if plan.epoch else {}
    counts: defaultdict[tuple[str, ...], set[float]] = defaultdict(set)
    misplaced: set[tuple[str, ...]] = set()
    latest: dict[tuple[str, ...], tuple[float, float]] = {}
    waiting: dict[tuple[str, ...], tuple[tuple[str, ...], tuple[float, float]]] = {}
    training_columns = (*plan.runs, plan.prefix) if plan.has_runs_as_prefix else plan.runs
    for row, step in steps.items():
        training, kind = _labels_in(sample, training_columns, row), _labels_in(sample, plan.shared_labels, row)
        place = epochs.get(row, 0), step
        if row in main and kind == plan.main_labels:
            if training in waiting and latest[training] < place < waiting[training][1]:
                misplaced.add(waiting[training][0])
            waiting.pop(training, None)
            latest[training] = place
        elif training in latest:
            counts[kind].add(step)
            waiting[training] = kind, place
            if place < latest[training] or (plan.epoch and place != latest[training]):
                misplaced.add(kind)
    return frozenset(count for kind in misplaced if len(counts[kind]) == 1 for count in counts[kind])
