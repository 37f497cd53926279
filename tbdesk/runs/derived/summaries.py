"""The numbers that conditions ask for, such as `min(val/loss - train/loss)`."""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tbdesk.expressions.conditions import is_condition
from tbdesk.expressions.parsing import condition_from
from tbdesk.expressions.syntax import POINT_FUNCTIONS, BadExpression, Call, Name, Summary, parts_of
from tbdesk.model.run import HParams, Run
from tbdesk.runs.derived.series import DerivedSeries, NoSeries

_MAX_KNOWN_PER_RUN = 16


class _KnownSummary(NamedTuple):
    hparams: HParams
    value: float | None
    reusable: object


_known: WeakKeyDictionary[Run, dict[Summary, _KnownSummary]] = WeakKeyDictionary()


def summary_value(run: Run, hparams: HParams, node: Summary) -> float | None:
    """Returns None if the run has no such series. May raise OSError."""
    known = _known.get(run, {})
    if node not in known or known[node].hparams != hparams:
        series = DerivedSeries(run, hparams)
        try:
            value = series.summary(node)
        except NoSeries:
            value = None
        recent = dict(list(known.items())[-_MAX_KNOWN_PER_RUN:])
        _known[run] = known = recent | {node: _KnownSummary(hparams, value, series.summarised_chunks())}
    return known[node].value


@lru_cache(maxsize=8)
def computes_series(run_filter: str) -> bool:
    """Whether a run filter has to read whole series, which takes too long for the GUI thread."""
    if "(" not in run_filter or not is_condition(run_filter):
        return False
    try:
        parts = list(parts_of(condition_from(run_filter, lambda word: False)))
    except BadExpression:
        return False
    return any(
        (isinstance(part, Call) and part.function not in POINT_FUNCTIONS)
        or (isinstance(part, Summary) and not isinstance(part.operand, Name))
        for part in parts
    )
