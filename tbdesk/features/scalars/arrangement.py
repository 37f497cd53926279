"""Which charts of scalars there are, in which sections and order."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from tbdesk.charts.sections import Arrangement, sections
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.model.charts import ChartSpec
from tbdesk.model.run import LoggedChart, Run, tags_of
from tbdesk.model.text import natural_key, unused
from tbdesk.runs.metrics import is_placeholder

PINNED = "Pinned /"
"""No prefix of a tag has a slash, so these sections' names end in one, which is not shown."""
_MOST_LINES, _LONGEST_MATCHED = 64, 200


def charted_tags(runs: Sequence[Run], is_search: bool) -> frozenset[str]:
    """Lightning's placeholder is there only for those who look for it."""
    tags = tags_of(runs)
    is_idle = not is_search and "hp_metric" in tags and all(is_placeholder(run, "hp_metric") for run in runs)
    return tags - {"hp_metric"} if is_idle else tags


def layout_of(runs: Iterable[Run]) -> tuple[LoggedChart, ...]:
    """Each run's latest. Of charts with one category and title, the first."""
    charts: dict[tuple[str, str], LoggedChart] = {}
    for run in runs:
        for chart in next((segment.layout for segment in reversed(run.segments) if segment.layout), ()):
            charts.setdefault(chart[:2], chart)
    return tuple(charts.values())


def axis_name(chart: ChartSpec) -> str:
    """Charts with the same one zoom together. Empty for those that follow the panel."""
    return "" if chart.x is None else f"{chart.x} {chart.x_tag}".strip()


def arrange(
    view: ScalarsView, tags: frozenset[str], layout: tuple[LoggedChart, ...], matches: Callable[[str], object]
) -> tuple[Arrangement, dict[str, ChartSpec]]:
    """With the charts that are more than one tag, by name."""
    specs = {chart.name: chart for chart in view.charts}
    logged: defaultdict[str, list[str]] = defaultdict(list)
    for category, chart in _resolved(layout, tags):
        if chart.name not in specs:  # Else the user has edited it.
            specs[chart.name] = chart
            logged[f"{category or 'Layout'} /"].append(chart.name)

    def is_wanted(name: str) -> bool:
        return bool(matches(name) or (name in specs and any(map(matches, specs[name].tags))))

    pinned = [*dict.fromkeys([*view.pinned, *(one.name for one in view.charts)])]
    taken, ranks = set(pinned), {name: rank for rank, name in enumerate(view.order)}
    found = {PINNED: [name for name in pinned if (name in specs or name in tags) and is_wanted(name)]}
    for section, names in (*logged.items(), *sections(tags - specs.keys())):
        names = [name for name in names if name not in taken and is_wanted(name)]
        found.setdefault(section, []).extend(sorted(names, key=lambda name: ranks.get(name, len(ranks))))
    return [(section, names) for section, names in found.items() if names], specs


@lru_cache(maxsize=2)
def _resolved(layout: tuple[LoggedChart, ...], tags: frozenset[str]) -> list[tuple[str, ChartSpec]]:
    found, taken, ordered = [], set(tags), sorted(tags, key=natural_key) if layout else []
    for category, title, patterns, margins in layout:
        own = [tag for pattern in patterns for tag in filter(_matcher(pattern), ordered)]
        if own := [*dict.fromkeys(own + [margin.tag for margin in margins if margin.tag in tags])]:
            chart = ChartSpec(unused(title or own[0], taken), tuple(own[:_MOST_LINES]))
            found.append((category, replace(chart, margins=margins)))
            taken.add(chart.name)
    return found


def _matcher(pattern: str) -> Callable[[str], object]:
    """A regular expression from a log counts as one only if it is too simple to take for ever."""
    repeats = re.findall(r"[*+{]|(?<!\()\?", pattern)
    if (
        len(repeats) <= 3
        and pattern.count("|") <= 16
        and pattern.count("(") <= 4
        and not re.search(r"\)[*+{]", pattern)
    ):
        with suppress(re.error, OverflowError), warnings.catch_warnings(action="ignore"):
            match = re.compile(pattern).match
            return lambda tag: tag == pattern or match(tag[:_LONGEST_MATCHED])
    return pattern.__eq__
