"""Applies one window's changes to a view that another window may have changed too.

Each function takes three values: `mine` is what the window made of `before`, and `theirs` is what is stored now.
Where both changed the same value, mine wins. Where one removed what the other changed, the change wins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass, replace
from functools import cache
from typing import Any, get_args, get_type_hints

from tbdesk.model.metrics import Metric
from tbdesk.model.pacing import paced
from tbdesk.workspace.charts import ChartView, PanelView, ScalarOptions
from tbdesk.workspace.options import without_defaults
from tbdesk.workspace.runs import Grouping, RunsView, TableView
from tbdesk.workspace.unknown_keys import UnknownKeys
from tbdesk.workspace.view import View

_TOGETHER: dict[type, tuple[str, ...]] = {
    Grouping: ("pattern", "keys", "all_but_seed"),
    TableView: ("sort", "descending"),
    ScalarOptions: ("smoothing", "auto_smoothing"),
    RunsView: ("baseline",),
    ChartView: ("y", "typed"),
    Metric: ("tag", "statistic", "number"),
}
"""Fields that are one choice, and so must all come from the same window."""


def merged_view(before: View, mine: View, theirs: View) -> View:
    # A view leaves out what has its default value. Without the defaults, a reset would look like a removal.
    views = before, mine, theirs
    options = {key: type(value)() for view in views for key, value in view.options.items()}
    panels = {name: PanelView() for view in views for name in view.panels}
    # Every window gives colours to new runs. That must not undo the colours that are stored.
    slots = {key: slot for key, slot in mine.runs.slots.items() if key in theirs.runs.slots} | before.runs.slots
    filled = (
        replace(view, options={**options, **view.options}, panels=panels | view.panels, unknown=())
        for view in (replace(before, runs=replace(before.runs, slots=slots)), mine, theirs)
    )
    result: View = _merged(*filled)
    return replace(
        result,
        options=without_defaults(result.options),
        panels={name: panel for name, panel in result.panels.items() if panel != PanelView()},
        unknown=with_unknown(theirs.unknown, () if mine.unknown == before.unknown else mine.unknown),
    )


def with_unknown(first: UnknownKeys, second: UnknownKeys) -> UnknownKeys:
    """Where both have the same key, the value from `first` is the one that is written."""
    return first if first == second else first + second


def merged_list(before: Sequence[Any], mine: Sequence[Any], theirs: Sequence[Any]) -> tuple[Any, ...]:
    """Items are matched by name if they have one, as charts do, and otherwise by value."""
    if mine == before:
        return tuple(theirs)
    if theirs == before:
        return tuple(mine)
    old, new, other = ({getattr(item, "name", item): item for item in items} for items in (before, mine, theirs))
    result = _merged_mapping(old, new, other)
    kept = [key for key in old if key in new]
    is_reordered = list(new)[: len(kept)] != kept
    order = new | other if is_reordered else other | new
    return tuple(result[key] for key in order if key in result)


def _merged(before: Any, mine: Any, theirs: Any) -> Any:
    if is_dataclass(mine) and type(mine) is type(theirs):
        return _merged_fields(before, mine, theirs)
    if isinstance(mine, Mapping):
        return _merged_mapping(before or {}, mine, theirs)
    return theirs if mine == before else mine


def _merged_fields(before: Any, mine: Any, theirs: Any) -> Any:
    """`before` is None if both windows made the object."""
    kind: type = type(mine)
    result = {}
    old = {field.name: getattr(before, field.name, _default(field)) for field in fields(mine)}
    for name in old:
        if name in _list_fields(kind):
            result[name] = merged_list(old[name] or (), getattr(mine, name), getattr(theirs, name))
        else:
            result[name] = _merged(old[name], getattr(mine, name), getattr(theirs, name))
    together = {name: getattr(mine, name) for name in _TOGETHER.get(kind, ())}
    if any(value != old[name] for name, value in together.items()):
        result |= together
    return replace(mine, **result)


@cache
def _list_fields(kind: type) -> set[str]:
    """A tuple of any length is a list. Other tuples, such as the limits of an axis, are single values."""
    return {name for name, hint in get_type_hints(kind).items() if Ellipsis in get_args(hint)}


def _default(field: Field[Any]) -> Any:
    return None if field.default is MISSING else field.default


def _merged_mapping(before: Mapping[Any, Any], mine: Mapping[Any, Any], theirs: Mapping[Any, Any]) -> dict[Any, Any]:
    # There may be thousands of ticks and colour slots, and usually nobody else has changed them.
    if theirs in (before, mine) and set(map(type, mine.values())) <= {bool, int}:
        return dict(mine)
    result = {}
    for key, value in paced({**theirs, **mine}.items()):
        if key in mine and key in theirs:
            result[key] = _merged(before.get(key), mine[key], theirs[key])
        elif key not in before or value != before[key]:
            result[key] = value
    return result
