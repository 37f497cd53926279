"""Which facet a run belongs to. A facet is a value of a hyperparameter, or of a part of the run's name."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.pacing import paced
from tbdesk.model.patterns import SafePattern
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig, value_as_text
from tbdesk.model.text import capitalised, counted, listed, natural_key
from tbdesk.workspace.runs import Faceting

MAX_FACETS = 100
_MAX_EXAMPLES = 8
_MAX_EXAMPLE_LENGTH = 60


class FacetError(ValueError):
    """The runs cannot be split as the user asked. The message says what would work."""

    @property
    def sentence(self) -> str:
        text = str(self)
        return f"{capitalised(text)}."


class Facet(NamedTuple):
    value: str
    """As tables show it."""
    title: str
    """As charts show it. A bare number has the name of its hyperparameter here."""
    parts: tuple[str, ...] = ()
    """The hyperparameters' values, or the captured texts. The facet of the runs that have no value has none."""


NO_FACET = Facet("", "")
"""The one facet of runs that are not split."""


def facets_of(runs: Sequence[Run], faceting: Faceting, configs: Mapping[str, RunConfig]) -> dict[str, Facet]:
    """Returns each run's facet, by the run's key. The runs that have no value share a facet.

    Raises SlowPatternError.
    """
    if not faceting:
        return dict.fromkeys((run.key for run in runs), NO_FACET)
    pattern = SafePattern(faceting.pattern)
    by_value: dict[str, Facet] = {}
    facets = {}
    for run in paced(runs):
        config = configs[run.key]
        main = config.owner or run
        facet = _by_keys(main, config, faceting.keys) if faceting.keys else _by_pattern(main, pattern)
        facets[run.key] = by_value.setdefault(facet.value, facet)
    return facets


def _by_keys(run: Run, config: RunConfig, keys: Sequence[str]) -> Facet:
    values = {key: config.hparams.get(key, run.facts.get(key)) for key in keys if has_key(run, config, key)}
    if len(values) < len(keys):
        name = f"(no {' or '.join(keys)})"
        return Facet(name, name)
    texts = {key: value_as_text(value) or "(empty)" for key, value in values.items()}
    titles = (
        text if isinstance(values[key], str) and math.isnan(as_number(text)) else f"{key} = {text}"
        for key, text in texts.items()
    )
    return Facet("/".join(texts.values()), ", ".join(titles), tuple(texts.values()))


def has_key(run: Run, config: RunConfig, key: str) -> bool:
    """A key may also be one of the facts that a tracker records, such as `group`."""
    return key in config.hparams or key in run.facts


def _by_pattern(run: Run, pattern: SafePattern) -> Facet:
    match = pattern.search(run.name)
    parts = tuple(filter(None, match.groups() or (match[0],))) if match else ()
    name = "/".join(parts) or "(no match)"
    return Facet(name, name, parts)


def as_number(text: str) -> float:
    """Returns NaN if the text is not a number."""
    with suppress(ValueError):
        return float(text)
    return math.nan


def in_order(facets: Iterable[Facet]) -> list[Facet]:
    """Numbers come first, then texts, and last the facet of the runs that have no value."""

    def rank(part: str) -> tuple[float, tuple[str, str]]:
        number = as_number(part)
        return math.inf if math.isnan(number) else number, natural_key(part)

    return sorted(facets, key=lambda facet: (not facet.parts, list(map(rank, facet.parts))))


def split_by_facet(groups: Iterable[Group], facets: Mapping[str, Facet]) -> dict[Facet, list[Group]]:
    """Returns the facets in order, each with its part of every group that has runs in it."""
    split: defaultdict[Facet, list[Group]] = defaultdict(list)
    for name, members in paced(groups):
        by_facet: defaultdict[Facet, list[GroupMember]] = defaultdict(list)
        for member in members:
            by_facet[facets[member.run.key]].append(member)
        for facet, facet_members in by_facet.items():
            split[facet].append(Group(name, tuple(facet_members)))
    return {facet: split[facet] for facet in in_order(split)}


def check_facets(
    runs: Sequence[Run], faceting: Faceting, facets: Mapping[str, Facet], configs: Mapping[str, RunConfig]
) -> None:
    """Raises FacetError if no run has a value, or if there are too many values. `runs` are those that are shown."""
    if not (faceting and runs):
        return
    count = len({facets[run.key].value for run in runs if facets[run.key].parts})
    if 0 < count <= MAX_FACETS:
        return
    if faceting.keys:
        subject = f"the hyperparameter {' with '.join(map(repr, faceting.keys))}"
    else:
        subject = f"the pattern “{faceting.pattern}”"
    if count:
        others = usable_keys(runs, configs)
        advice = f", or split by one of: {_examples(others)}" if others else ""
        problem = f"{subject} has {count:,} values, and at most {MAX_FACETS} facets are possible"
        raise FacetError(f"{problem}; choose fewer runs{advice}")
    if not faceting.keys:
        names = _examples([run.name for run in runs[:2]])
        example = "“^([^/]+)/” captures the first folder"
        raise FacetError(f"{subject} captures nothing in the runs' names, such as {names}; {example}")
    raise FacetError(f"no run has {subject}; {advice_on_keys(runs, configs)}")


def advice_on_keys(runs: Sequence[Run], configs: Mapping[str, RunConfig]) -> str:
    """Says what would work in place of an unknown hyperparameter."""
    keys = usable_keys(runs, configs)
    return f"these would work: {_examples(keys)}" if keys else "use a part of the runs' names instead"


def usable_keys(runs: Sequence[Run], configs: Mapping[str, RunConfig]) -> list[str]:
    """Returns the hyperparameters that split these runs into several facets, and not into too many."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for run in paced(runs):
        for key, value in configs[run.key].hparams.items():
            if len(values[key]) <= MAX_FACETS:
                values[key].add(value_as_text(value))
    return sorted((key for key, texts in values.items() if 1 < len(texts) <= MAX_FACETS), key=natural_key)


def without_value_message(runs: Iterable[Run], faceting: Faceting, facets: Mapping[str, Facet]) -> str:
    """Says which runs have no value, or returns "" if all have one."""
    lacking = [run for run in runs if faceting and not facets[run.key].parts]
    if not lacking:
        return ""
    if faceting.keys:
        cause = f"{counted(len(lacking), 'run has', 'runs have')} no {' or no '.join(faceting.keys)}"
    else:
        cause = f"the pattern captures nothing in the name of {counted(len(lacking), 'run')}"
    return f"{cause}; see the facet “{facets[lacking[0].key].title}” for {_examples([run.name for run in lacking])}"


def _examples(names: Collection[str]) -> str:
    shown = [name[:_MAX_EXAMPLE_LENGTH] + "…" if len(name) > _MAX_EXAMPLE_LENGTH else name for name in names]
    return listed(shown, _MAX_EXAMPLES)
