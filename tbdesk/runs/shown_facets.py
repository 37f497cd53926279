"""The lines that each facet of a chart shows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.model.pacing import paced
from tbdesk.model.patterns import SlowPatternError
from tbdesk.model.run import tags_of
from tbdesk.runs.baseline import BaselineRuns, baseline_of
from tbdesk.runs.facets import Facet, FacetError, check_facets, in_order, split_by_facet
from tbdesk.runs.selection import RunSelection, ShownGroup, ShownRun


class ShownFacet(NamedTuple):
    facet: Facet
    lines: Sequence[ShownRun | ShownGroup]
    """A method has the same key, name and slot in every facet."""
    baseline: BaselineRuns | None
    """Only the baseline's runs in this facet."""
    tags: frozenset[str]
    """The tags that any of its runs has."""


def shown_facets(selection: RunSelection, lines: Sequence[ShownRun | ShownGroup] = ()) -> list[ShownFacet]:
    """Returns the facets in order, or none if the runs are not split. Raises FacetError.

    `lines` take the place of the selection's groups or runs.
    """
    faceting, facets = selection.faceting, selection.facets
    runs = [shown.run for shown in selection.drawn if shown.run.points]
    if not (faceting and runs):
        return []
    if not facets:
        raise FacetError(SlowPatternError(faceting.pattern))
    check_facets(runs, faceting, facets, selection.run_configs)
    split: defaultdict[Facet, list[ShownRun | ShownGroup]] = defaultdict(list)
    for shown in paced(lines or selection.shown_groups or selection.drawn):
        if isinstance(shown, ShownRun):
            split[facets[shown.key]].append(_as_method(selection, shown))
        else:
            for facet, (part,) in split_by_facet([shown.group], facets).items():
                split[facet].append(shown._replace(group=part))
    baseline = baseline_of(selection)

    def baseline_in(facet: Facet) -> BaselineRuns | None:
        if baseline is None:
            return None
        return baseline._replace(
            runs=tuple(member for member in baseline.runs if facets[member.run.key] == facet),
            validation_runs=tuple(member for member in baseline.validation_runs if facets[member.run.key] == facet),
        )

    by_facet = defaultdict(list)
    for run in runs:
        by_facet[facets[run.key]].append(run)
    return [
        ShownFacet(facet, split[facet], baseline_in(facet), tags_of(by_facet[facet]))
        for facet in in_order(by_facet)
        if split[facet]
    ]


def _as_method(selection: RunSelection, shown: ShownRun) -> ShownRun:
    line = selection.line_key(shown.key)
    name = shown.alias if shown.key in selection.aliases else selection.line_name(line)
    if selection.run_configs[shown.key].owner:  # Two lines of a chart must not have the same key.
        return shown._replace(alias=name)
    return shown._replace(alias=name, line=line)
