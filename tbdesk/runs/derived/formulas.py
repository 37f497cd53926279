"""Adds formulas to runs as tags, so that charts, groups, tables and exports need not know about them."""

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tbdesk.expressions.formulas import ParsedFormulas, parse_formulas
from tbdesk.model.formulas import Formula
from tbdesk.model.pacing import paced
from tbdesk.model.problem import reason
from tbdesk.model.run import HParams, Run, tags_of
from tbdesk.model.run_configs import run_configs
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.derived.series import ChunksBySegment, DerivedSeries, NoSeries, with_tags


class FormulaInputs(NamedTuple):
    """What formulas need to know about a run, besides its points."""

    hparams: HParams
    is_part: bool
    """The run is a folder that `add_hparams` made for another run. It is not said to lack anything."""


def formula_inputs(runs: Sequence[Run]) -> dict[str, FormulaInputs]:
    configs = run_configs(runs)
    return {key: FormulaInputs(config.hparams, config.owner is not None) for key, config in configs.items()}


def known_names(runs: Sequence[Run]) -> frozenset[str]:
    return tags_of(paced(runs)).union(*(run.hparams for run in paced(runs)))


def with_formulas(run: Run, parsed: ParsedFormulas, inputs: FormulaInputs) -> tuple[Run, object]:
    """A tag that the run has logged wins over a formula of the same name. May raise OSError.

    While the second result is kept, a later version of the run costs only its new points.
    """
    series = DerivedSeries(run, inputs.hparams)
    tags: dict[str, ChunksBySegment] = {}
    outcomes = {name: f"an invalid formula: {error}" for name, error in parsed.errors.items()}
    for name, tree in parsed.trees.items():
        if name in run.scalar_tags:
            continue
        try:
            chunks = series.define(name, tree)
        except NoSeries as error:
            outcomes[name] = str(error)
        else:
            if not inputs.is_part or series.names_a_tag(tree):
                tags[name], outcomes[name] = chunks, ""
    extended = with_tags(run, tags)
    extended.formulas = dict.fromkeys(tags, "") if inputs.is_part or not run.points else outcomes
    return extended, series.summarised_chunks()


def with_runs(snapshot: Snapshot, runs: Mapping[str, Run], outlines: Sequence[object]) -> Snapshot:
    """Replaces runs by their keys, and the outline of each source."""
    sources = []
    for source, outline in zip(snapshot.sources, outlines, strict=True):
        datasets = (runs.get(item.key, item) if isinstance(item, Run) else item for item in source.datasets)
        sources.append(source._replace(datasets=tuple(datasets), outline=outline))
    return snapshot._replace(sources=tuple(sources))


class _ExtendedRun(NamedTuple):
    logged: Run
    run: Run
    reusable: object = None


class FormulaSnapshot:
    """A snapshot whose runs have the formulas as tags. It is never changed once made, so any thread may read it."""

    def __init__(self, logged: Snapshot) -> None:
        self.logged = self.snapshot = logged
        self.formulas: tuple[Formula, ...] = ()
        self.logged_tags: frozenset[str] | None = None
        """None if there are no formulas."""
        self._parsed = ParsedFormulas({}, {})
        self._inputs: dict[str, FormulaInputs] = {}
        self._runs: dict[str, _ExtendedRun] = {}

    def after(self, logged: Snapshot, formulas: tuple[Formula, ...]) -> "FormulaSnapshot":
        """Computes only the runs that have changed, and of those only the new points."""
        if logged is self.logged and formulas == self.formulas:
            return self
        later = FormulaSnapshot(logged)
        if not formulas:
            return later
        runs = logged.runs
        later.formulas, later._parsed, later._inputs = formulas, self._parsed, self._inputs
        later.logged_tags = self.logged_tags
        has_same_outline = formulas == self.formulas and logged.outline == self.logged.outline
        if not has_same_outline:
            later.logged_tags = tags_of(paced(runs))
            later._parsed, later._inputs = parse_formulas(formulas, known_names(runs)), formula_inputs(runs)
        has_same_trees = formulas == self.formulas and later._parsed.trees == self._parsed.trees
        for run in paced(runs):
            known = self._runs.get(run.key)
            if known and known.logged is run and has_same_trees and later._inputs[run.key] == self._inputs[run.key]:
                later._runs[run.key] = known
            else:
                later._runs[run.key] = extended = later._extended(run)
                has_same_outline &= known is not None and known.run.formulas == extended.run.formulas
        outlines = [source.outline for source in self.snapshot.sources]
        if not has_same_outline:
            outlines = [object() for _ in logged.sources]
        later.snapshot = with_runs(logged, {key: entry.run for key, entry in later._runs.items()}, outlines)
        return later

    def logged_run(self, key: str) -> Run | None:
        """Returns None if there are no formulas."""
        return self._runs[key].logged if key in self._runs else None

    def _extended(self, run: Run) -> _ExtendedRun:
        try:
            return _ExtendedRun(run, *with_formulas(run, self._parsed, self._inputs[run.key]))
        except OSError as error:
            failed = copy.copy(run)
            names = (formula.name for formula in self.formulas if formula.name not in run.scalar_tags)
            failed.formulas = dict.fromkeys(names, f"points that cannot be read: {reason(error)}")
            return _ExtendedRun(run, failed)
