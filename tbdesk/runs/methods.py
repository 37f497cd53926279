"""Recognises the same method in several facets, so that it has one name and one colour in all of them.

`ppo/Ant` and `ppo/Hopper` are the method `ppo`. Two groups of one facet never become one method, so the choice of
names here changes no statistics.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.launches import SEED_KEY
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig, value_as_text
from tbdesk.model.text import natural_key, unique_name
from tbdesk.runs.facets import Facet, as_number, split_by_facet
from tbdesk.runs.grouping import groups_of, separate_groups
from tbdesk.workspace.runs import Grouping

_SEPARATORS = "/_-,. "
_NAMED_NUMBER = re.compile(
    r"(?<![A-Za-z0-9.])([A-Za-z]{1,40}[=_-]?)?([0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)(?![A-Za-z0-9])"
)
_NAME_OF_ALL = "all runs"


class _FacetLine(NamedTuple):
    """A group's runs in one facet."""

    facet: Facet
    group: Group


def methods_of(
    runs: Sequence[Run], grouping: Grouping, facets: Mapping[str, Facet], configs: dict[str, RunConfig]
) -> list[Group]:
    """Returns groups that span the facets. If the runs are not grouped, each has at most one run in a facet.

    Raises SlowPatternError.
    """
    groups = groups_of(runs, grouping, configs) if grouping else separate_groups(runs, configs)
    if not grouping.facets:
        return groups
    lines = [
        _FacetLine(facet, part) for group in paced(groups) for facet, (part,) in split_by_facet([group], facets).items()
    ]
    choices = [
        [line.group.name for line in lines],
        [_without_facet(line, grouping.facets.keys) for line in paced(lines)],
    ]
    if not (grouping.pattern or grouping.keys):  # Otherwise the user has said what tells the methods apart.
        choices.append(_names_by_hparams(lines, configs))
    names = min((_distinct_in_each_facet(lines, names) for names in choices), key=lambda names: len(set(names)))
    members: defaultdict[str, list[GroupMember]] = defaultdict(list)
    for name, line in zip(names, lines, strict=True):
        members[name] += line.group.members
    return [Group(name, tuple(method_members)) for name, method_members in members.items()]


def _distinct_in_each_facet(lines: Sequence[_FacetLine], names: Sequence[str]) -> list[str]:
    """Lines that would share a name in one facet keep their own names."""
    counts = Counter((line.facet, name) for line, name in zip(lines, names, strict=True))
    taken: defaultdict[Facet, set[str]] = defaultdict(set)
    distinct = []
    for line, name in paced(zip(lines, names, strict=True)):
        distinct.append(unique_name(name if counts[line.facet, name] == 1 else line.group.name, taken[line.facet]))
        taken[line.facet].add(distinct[-1])
    return distinct


def _without_facet(line: _FacetLine, keys: Sequence[str]) -> str:
    name = line.group.name
    for number, part in enumerate(line.facet.parts):
        key = keys[number] if keys else ""
        if span := _find_text(name, key, part) or _find_number(name, key, as_number(part)):
            name = _without_span(name, *span)
    return name or _NAME_OF_ALL


def _find_text(name: str, key: str, text: str) -> tuple[int, int] | None:
    """Finds a text as a whole word, with its key if that stands before it. Numbers may be written in several ways."""
    if not math.isnan(as_number(text)) or text.lower() not in name.lower():
        return None
    label = rf"(?:{re.escape(key)}[=_-]|[A-Za-z]{{1,40}}=)?"
    match = re.search(rf"(?<![A-Za-z0-9]){label}{re.escape(text)}(?![A-Za-z0-9])", name, re.IGNORECASE)
    return match.span() if match else None


def _find_number(name: str, key: str, number: float) -> tuple[int, int] | None:
    """Finds a number with the word before it, such as `lr1e-3`. A word that is the key is best, and a seed is worst."""

    def rank(match: re.Match[str]) -> tuple[bool, bool]:
        word = (match[1] or "").rstrip("=_-").lower()
        return not (word and key.lower().endswith(word)), bool(SEED_KEY.search(word))

    match = min((match for match in _NAMED_NUMBER.finditer(name) if float(match[2]) == number), key=rank, default=None)
    if match is None:
        return None
    is_another_word = rank(match)[0] and (match[1] or "").endswith(("_", "-"))  # As in `ppo_0.1`.
    return match.span(2) if is_another_word else match.span()


def _without_span(name: str, start: int, end: int) -> str:
    before, after = name[:start], name[end:]
    if not (before and after):
        return (before + after).strip(_SEPARATORS)
    if after.startswith("/"):
        return before.rstrip(_SEPARATORS) + after
    return before + after.lstrip(_SEPARATORS)


def _names_by_hparams(lines: Sequence[_FacetLine], configs: Mapping[str, RunConfig]) -> list[str]:
    """Uses the hyperparameters that differ between the lines of a facet, and whose values recur in other facets."""
    settings = [_common_hparams(line.group, configs) for line in paced(lines)]
    values_in_facet: defaultdict[tuple[str, Facet], set[str]] = defaultdict(set)
    facets_with_value: defaultdict[tuple[str, str], set[Facet]] = defaultdict(set)
    for line, hparams in paced(zip(lines, settings, strict=True)):
        for key, value in hparams.items():
            values_in_facet[key, line.facet].add(value)
            facets_with_value[key, value].add(line.facet)
    differing = {key for (key, _), values in paced(values_in_facet.items()) if len(values) > 1}
    recurring = {key for (key, _), facets in paced(facets_with_value.items()) if len(facets) > 1}
    keys = sorted(differing & recurring, key=natural_key)
    names = []
    for line, hparams in paced(zip(lines, settings, strict=True)):
        name = ", ".join(f"{key}={hparams[key]}" for key in keys if key in hparams) or line.group.name
        part = configs[line.group.members[0].run.key].part
        names.append(f"{name}/{part}" if part and name != line.group.name else name)
    return names


def _common_hparams(group: Group, configs: Mapping[str, RunConfig]) -> dict[str, str]:
    pairs = (
        {(key, value_as_text(value)) for key, value in configs[run.key].hparams.items()} for run, _ in group.members
    )
    return dict(set.intersection(*pairs))
