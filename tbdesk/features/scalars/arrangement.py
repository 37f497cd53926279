"""Which charts of scalars there are, in which sections and order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from tbdesk.charts.sections import Arrangement, sections
from tbdesk.features.scalars.layout_patterns import patterns_of
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.model.charts import ChartSpec, XAxis
from tbdesk.model.run import LoggedChart, Run, tags_of
from tbdesk.model.text import natural_key, unique_name
from tbdesk.runs.metrics import is_placeholder

PINNED = "Pinned /"
"""Names of special sections end in a slash, which is not shown. A tag's prefix has no slash, so they never clash."""
_MAX_LINES = 64


def charted_tags(runs: Sequence[Run], is_search: bool) -> frozenset[str]:
    """Returns the tags to chart. Lightning's `hp_metric` placeholder is included only during a search."""
    tags = tags_of(runs).union(*(run.formulas for run in runs if run.formulas))  # A chart says why it has no line.
    if not is_search and "hp_metric" in tags and all(is_placeholder(run, "hp_metric") for run in runs):
        return tags - {"hp_metric"}
    return tags


def layout_of(runs: Iterable[Run]) -> tuple[LoggedChart, ...]:
    """Merges the latest logged layout of each run. If charts share a category and title, the first is used."""
    charts: dict[tuple[str, str], LoggedChart] = {}
    for run in runs:
        latest = next((segment.layout for segment in reversed(run.segments) if segment.layout), ())
        for chart in latest:
            charts.setdefault(chart[:2], chart)
    return tuple(charts.values())


def logged_x_tags(runs: Sequence[Run]) -> dict[str, str]:
    """Returns the x axis that the logs name for a tag, unless they disagree or a run with the tag lacks that axis."""
    named = {pair for run in runs for segment in run.segments for pair in segment.x_tags.items()}
    if not named:
        return {}
    counts = Counter(tag for tag, _ in named)
    tag_sets = {run.scalar_tags for run in runs}
    return {
        tag: x_tag
        for tag, x_tag in named
        if counts[tag] == 1 and all(x_tag in tags for tags in tag_sets if tag in tags)
    }


def axis_name(chart: ChartSpec) -> str:
    """Charts with the same axis name zoom together. Returns "" for a chart that uses the panel's x axis."""
    return "" if chart.x is None else f"{chart.x} {chart.x_tag}".strip()


def arrange(
    view: ScalarsView,
    tags: frozenset[str],
    layout: tuple[LoggedChart, ...],
    matches: Callable[[str], object],
    x_tags: Mapping[str, str] | None = None,
    single_points: frozenset[str] = frozenset(),
) -> tuple[Arrangement, dict[str, ChartSpec]]:
    """Returns the sections, and the specs by name of the charts that are not just a plain tag.

    A plain tag's chart takes its x axis from `x_tags`. The tags in `single_points` come last in their sections.
    """
    specs = {chart.name: chart for chart in view.charts}
    logged: defaultdict[str, list[str]] = defaultdict(list)
    for category, chart in _resolved(layout, tags):
        if chart.name not in specs:  # Otherwise the user has edited this chart.
            specs[chart.name] = chart
            logged[f"{category or 'Layout'} /"].append(chart.name)

    def is_wanted(name: str) -> bool:
        return bool(matches(name) or (name in specs and any(map(matches, specs[name].tags))))

    pinned = [*dict.fromkeys([*view.pinned, *(chart.name for chart in view.charts)])]
    taken = set(pinned)
    ranks = {name: rank for rank, name in enumerate(view.order)}
    by_section = {PINNED: [name for name in pinned if (name in specs or name in tags) and is_wanted(name)]}
    for section, names in (*logged.items(), *sections(tags - specs.keys())):
        names = [name for name in names if name not in taken and is_wanted(name)]
        names.sort(key=single_points.__contains__)
        by_section.setdefault(section, []).extend(sorted(names, key=lambda name: ranks.get(name, len(ranks))))
    for tag, x_tag in (x_tags or {}).items():
        specs.setdefault(tag, replace(ChartSpec.of(tag), x=XAxis.TAG, x_tag=x_tag))
    return [(section, names) for section, names in by_section.items() if names], specs


@lru_cache(maxsize=2)
def _resolved(layout: tuple[LoggedChart, ...], tags: frozenset[str]) -> list[tuple[str, ChartSpec]]:
    """Matches the layout's patterns against the tags. Returns each chart that has a tag, with its category."""
    charts = []
    taken = set(tags)
    matching = patterns_of(layout).tags_by_pattern(sorted(tags, key=natural_key)) if layout else {}
    for category, title, patterns, margins in layout:
        chart_tags = [tag for pattern in patterns for tag in matching[pattern]]
        chart_tags += [margin.tag for margin in margins if margin.tag in tags]
        chart_tags = list(dict.fromkeys(chart_tags))
        if chart_tags:
            chart = ChartSpec(unique_name(title or chart_tags[0], taken), tuple(chart_tags[:_MAX_LINES]))
            charts.append((category, replace(chart, margins=margins)))
            taken.add(chart.name)
    return charts
