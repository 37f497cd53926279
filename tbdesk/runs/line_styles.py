"""The label, colour and dashes of each shown line, as the user edits them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from tbdesk.model.text import natural_key
from tbdesk.runs.grouped import GROUP_PREFIX
from tbdesk.runs.selection import RunSelection


class LineChoice(NamedTuple):
    """An empty label, colour or dash is automatic."""

    key: str
    name: str
    slot: int
    label: str
    colour: str
    dash: str


def line_choices(selection: RunSelection) -> list[LineChoice]:
    """Returns the shown lines in the order of a legend."""
    runs = {shown.key: shown.run for shown in selection.shown}
    colours, dashes = (
        {selection.line_key(key): mark for key, mark in marks.items()}
        for marks in (selection.colours, selection.dashes)
    )
    found: dict[str, tuple[float, LineChoice]] = {}
    for shown in selection.shown:
        line = selection.line_key(shown.key)
        if line in runs:
            name, label = selection.catalog.labels.get(line, runs[line].label), selection.aliases.get(line, "")
        else:
            name, label = line.removeprefix(GROUP_PREFIX), selection.group_of(shown.key)
        own_label = "" if label == name else label
        choice = LineChoice(line, name, shown.slot, own_label, colours.get(line, ""), dashes.get(line, ""))
        found[line] = shown.place or inf, choice
    in_order = sorted(found.values(), key=lambda entry: (entry[0], natural_key(entry[1].label or entry[1].name)))
    return [choice for _, choice in in_order]


def apply_line_choices(choices: Sequence[LineChoice], is_ordered: bool, selection: RunSelection) -> None:
    """If `is_ordered`, legends list the lines as `choices` does. Otherwise they list them by name."""
    members: defaultdict[str, list[str]] = defaultdict(list)
    for run in selection.runs:
        members[selection.line_key(run.key)].append(run.key)
    view = selection.view()
    aliases, group_aliases, colours = dict(view.aliases), dict(view.group_aliases), dict(view.colours)
    dashes, order = dict(view.dashes), dict(view.order) if is_ordered else {}
    before = {choice.key: choice for choice in line_choices(selection)}
    for place, choice in enumerate(choices, 1):
        keys, old = members[choice.key], before.get(choice.key, choice)
        labels = group_aliases if selection.grouping and choice.key.startswith(GROUP_PREFIX) else aliases
        # Only changes are written, so a group's runs keep the marks that they were given one by one.
        for marks, was, now in (
            (labels, old.label, choice.label),
            (colours, old.colour, choice.colour),
            (dashes, old.dash, choice.dash),
        ):
            if now != was:
                marks.update(dict.fromkeys(keys, now))
        if is_ordered:
            order.update(dict.fromkeys(keys, place))
    aliases, group_aliases, colours, dashes = (
        {key: mark for key, mark in marks.items() if mark} for marks in (aliases, group_aliases, colours, dashes)
    )
    selection.restore(
        replace(view, aliases=aliases, group_aliases=group_aliases, colours=colours, dashes=dashes, order=order)
    )
