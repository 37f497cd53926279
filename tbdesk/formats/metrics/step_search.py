"""Finds the column that is the step, together with the columns that tell series apart, as each depends on the other."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from tbdesk.formats.lines.spelling import MIN_UNIX_TIME
from tbdesk.formats.metrics import names
from tbdesk.formats.metrics.sample import TableSample

_MAX_CANDIDATES = 12
_MAX_RUN_COLUMNS = 4
_FIRST_EPOCH_RANK = names.USUAL_STEPS.index("epoch")


class Movement(NamedTuple):
    """How often the step does each of these, from one row of a series to the next."""

    rises: int
    repeats: int
    falls: int

    @property
    def conflicts(self) -> int:
        return self.repeats + self.falls

    @property
    def pairs(self) -> int:
        return self.rises + self.conflicts

    @property
    def is_rising(self) -> bool:
        return self.rises >= 0.75 * self.pairs

    @property
    def is_mostly_rising(self) -> bool:
        return self.rises >= 0.6 * self.pairs or (self.rises > self.falls and self.falls <= 0.1 * self.pairs)


class StepFit(NamedTuple):
    """How a table reads if one column is taken as its step."""

    step: str
    main: str
    """The column of the training's main curve. Rows without it, such as validation rows, may count in another way."""
    epoch: str
    """The column at whose every rise the step starts again, or ""."""
    runs: tuple[str, ...]
    movement: Movement


class StepSearch:
    def __init__(self, sample: TableSample, labels: Sequence[str], taken: Collection[str], run: str | None) -> None:
        """`labels` are known to tell series apart, and `taken` have other roles. `run` is the user's choice."""
        self._size, self._columns = sample.size, sample.columns
        self._labels, self._run = tuple(labels), run
        self._free = [
            name for name in sample.columns if name not in {*labels, *taken, run} and self._columns[name].texts
        ]
        self._ranks = {name: rank for name in self._free if (rank := names.counter_rank(name)) is not None}

    def best(self) -> StepFit | None:
        """Returns None if no column rises."""
        hinted = sorted(filter(self._may_count, self._ranks), key=self._ranks.__getitem__)
        fits = [fit for name in hinted[:_MAX_CANDIDATES] if self._is_plausible(fit := self.fit(name))]
        if not any(fit.movement.is_rising for fit in fits):
            others = [name for name in self._free if name not in self._ranks and self._may_count(name)]
            fits += [fit for name in others[:_MAX_CANDIDATES] if self._is_regular(fit := self.fit(name))]
        return min(fits, key=self._preference, default=None)

    def fit(self, step: str) -> StepFit:
        """An empty `step` stands for the row number."""
        steps = self._columns[step].numbers if step else {row: float(row) for row in range(self._size)}
        main = self._main_column(step, steps)
        rows = [row for row in steps if not main or row in self._columns[main].texts]
        runs: tuple[str, ...] = (self._run,) if self._run else ()
        epoch = self._epoch_column(step, rows, steps, runs) if step else ""
        if self._run is None:
            runs = self._run_columns(step, main, epoch, rows, steps)
            if runs and step:
                epoch = self._epoch_column(step, rows, steps, runs)
        return StepFit(step, main, epoch, runs, self._movement(rows, steps, runs, epoch))

    def _may_count(self, name: str) -> bool:
        column = self._columns[name]
        if not column.is_whole:
            return False
        if name in self._ranks:
            return not names.is_epoch(name) or min(column.numbers.values()) < MIN_UNIX_TIME
        is_flag = next(iter(column.texts.values())).isalpha()
        return not (is_flag or names.is_metric(name) or names.is_time_name(name) or names.is_series_name(name))

    def _is_plausible(self, fit: StepFit) -> bool:
        """A column that is called `step` counts even if the rows are in no order, as in some exports."""
        is_surely_step = self._ranks[fit.step] < len(names.USUAL_STEPS) and not fit.step.lower().endswith("s")
        movement = fit.movement
        return movement.is_mostly_rising or (is_surely_step and movement.rises + movement.falls > 0)

    def _is_regular(self, fit: StepFit) -> bool:
        """Without a name to go by, a few values that rise may be chance."""
        movement, numbers = fit.movement, self._columns[fit.step].numbers
        if not movement.rises or movement.rises < 0.9 * movement.pairs or len(numbers) < 0.9 * self._size:
            return False
        strides = {later - earlier for earlier, later in pairwise(numbers.values()) if later > earlier}
        is_first = fit.step == next(iter(self._columns))
        return is_first or movement.rises >= 7 or (len(strides) == 1 and movement.rises > 1)

    def _preference(self, fit: StepFit) -> tuple[int, ...]:
        filled = len(self._columns[fit.step].numbers)
        rank = self._ranks.get(fit.step)
        if fit.movement.is_rising and 2 * filled >= self._size:
            order = 0
        elif fit.movement.is_mostly_rising:
            order = 1
        else:
            order = 2
        if rank is None:
            return order, 1, bool(fit.epoch), names.is_unnamed(fit.step), -filled, 0
        kind = (rank >= _FIRST_EPOCH_RANK) + (rank >= len(names.USUAL_STEPS))
        return order, 0, bool(fit.epoch), kind, -filled, rank

    def _main_column(self, step: str, steps: dict[int, float]) -> str:
        """Of the columns that are often filled, returns the one in whose rows the step falls least."""
        by_fill: dict[int, str] = {}
        for name in sorted(self._free, key=lambda name: not names.is_metric(name)):
            column = self._columns[name]
            is_curve = name != step and name not in self._ranks and not names.is_unnamed(name)
            if is_curve and len(column.texts) not in by_fill and column.starts_with_number:
                by_fill[len(column.texts)] = name
        most = max(by_fill, default=0)
        often = [by_fill[fill] for fill in sorted(by_fill, reverse=True)[:4] if 2 * fill > most]
        often = list(filter(names.is_metric, often)) or often

        def falls(name: str) -> int:
            return self._movement([row for row in self._columns[name].texts if row in steps], steps, (), "").falls

        return min(often, key=falls) if len(often) > 1 else next(iter(often), "")

    def _series(self, rows: Sequence[int], runs: Sequence[str]) -> Collection[Sequence[int]]:
        labels = [self._columns[name].texts for name in (*self._labels, *runs)]
        if not labels:
            return [rows]
        series: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for row in rows:
            series[tuple(texts.get(row, "") for texts in labels)].append(row)
        return series.values()

    def _movement(self, rows: Sequence[int], steps: dict[int, float], runs: Sequence[str], epoch: str) -> Movement:
        epochs = self._columns[epoch].numbers if epoch else {}
        rises = repeats = falls = 0
        for series in self._series(rows, runs):
            for earlier, later in pairwise([(epochs.get(row, 0), steps[row]) for row in series]):
                if later > earlier:
                    rises += 1
                elif later == earlier:
                    repeats += 1
                else:
                    falls += 1
        return Movement(rises, repeats, falls)

    def _epoch_column(self, step: str, rows: Sequence[int], steps: dict[int, float], runs: Sequence[str]) -> str:
        for name in self._ranks:
            if name == step or not names.is_epoch(name) or not self._columns[name].is_whole:
                continue
            epochs = self._columns[name].numbers
            seen: Counter[str] = Counter()
            for series in self._series([row for row in rows if row in epochs], runs):
                for earlier, later in pairwise(series):
                    if epochs[later] == epochs[earlier]:
                        seen["rises within an epoch"] += steps[later] > steps[earlier]
                    elif epochs[later] > epochs[earlier] and steps[later] != steps[earlier]:
                        seen["continues" if steps[later] > steps[earlier] else "starts again"] += 1
            if seen["continues"] < seen["starts again"] <= seen["rises within an epoch"]:
                return name
        return ""

    def _run_columns(
        self, step: str, main: str, epoch: str, rows: Sequence[int], steps: dict[int, float]
    ) -> tuple[str, ...]:
        """Adds, one at a time, the column that removes the most rows at which the step does not rise."""
        before = self._movement(rows, steps, (), epoch)
        free = [name for name in self._free if name not in (step, main) and name not in self._ranks]
        named = [name for name in free if names.is_series_name(name) and self._may_label(name, rows)]
        if not step:
            return self._labels_without_steps(named, rows)
        others = []
        if before.conflicts:
            unnamed = (name for name in free if not (names.is_series_name(name) or names.is_metric(name)))
            others = [name for name in unnamed if self._may_label(name, rows) and self._is_setting(name, rows, steps)]
        for candidates in (named[:_MAX_CANDIDATES] + others[:_MAX_CANDIDATES], named[:_MAX_CANDIDATES]):
            runs: tuple[str, ...] = ()
            now = before
            while now.conflicts and len(runs) < _MAX_RUN_COLUMNS:
                tried = {name: self._movement(rows, steps, (*runs, name), epoch) for name in candidates}
                better = [name for name, movement in tried.items() if _is_better(name, movement, now, before)]
                if not better:
                    break
                best = min(better, key=lambda name: (tried[name].conflicts, name not in named, self._is_long(name)))
                runs, now = (*runs, best), tried[best]
            # A column with no name to go by must explain nearly all that was wrong.
            if set(runs) <= set(named) or now.conflicts <= 0.1 * before.conflicts:
                break
        runs = runs or tuple(name for name in named if self._takes_turns(name, rows))[:1]
        return tuple(name for name in self._free if name in runs)

    def _labels_without_steps(self, named: Sequence[str], rows: Sequence[int]) -> tuple[str, ...]:
        runs: tuple[str, ...] = ()
        for name in sorted(named[:_MAX_CANDIDATES], key=self._is_long):
            count = len(self._series(rows, (*runs, name)))
            if count > len(self._series(rows, runs)) and (2 * count <= len(rows) or names.is_run_name(name)):
                runs += (name,)
        return runs[:_MAX_RUN_COLUMNS]

    def _may_label(self, name: str, rows: Sequence[int]) -> bool:
        texts = self._columns[name].texts
        return self._columns[name].distinct_count > 1 and sum(row in texts for row in rows) >= 0.9 * len(rows)

    def _is_long(self, name: str) -> bool:
        """A run's name makes a better label than its ID."""
        return len(next(iter(self._columns[name].texts.values()))) >= 32

    def _takes_turns(self, name: str, rows: Sequence[int]) -> bool:
        """Whether the rows of a few labels are mixed, as when several runs are sorted by step."""
        column = self._columns[name]
        changes = sum(earlier != later for earlier, later in pairwise(column.texts.get(row) for row in rows))
        is_label = not column.is_numeric or (column.is_whole and len(names.words_of(name)) == 1)
        return is_label and column.distinct_count <= min(changes, len(rows) / 2)

    def _is_setting(self, name: str, rows: Sequence[int], steps: dict[int, float]) -> bool:
        """A number that tells runs apart has runs that begin together. A learning rate after a restart does not."""
        column = self._columns[name]
        if 2 * column.distinct_count > len(rows) or names.is_time_name(name):
            return False
        if not column.is_numeric:
            return True
        if column.is_whole and self._counts_rows(name):
            return False
        first_steps: dict[str | None, float] = {}
        for row in rows:
            first_steps.setdefault(column.texts.get(row), steps[row])
        return len(set(first_steps.values())) == 1

    def _counts_rows(self, name: str) -> bool:
        """Whether the column goes 0, 1, 2 and so on as a batch number does, for longer than settings would."""
        numbers = list(self._columns[name].numbers.values())[:12]
        strides = {later - earlier for earlier, later in pairwise(numbers)}
        return len(strides) == 1 and min(strides) > 0


def _is_better(name: str, split: Movement, now: Movement, whole: Movement) -> bool:
    """Splitting by a column that is new in nearly every row removes all conflicts, but leaves no curves."""
    if split.conflicts >= now.conflicts or 2 * split.rises < whole.rises:
        return False
    if not whole.rises:
        return bool(split.rises) or names.is_series_name(name)
    return 4 * split.pairs >= whole.pairs or names.is_run_name(name) or "seed" in names.words_of(name)
