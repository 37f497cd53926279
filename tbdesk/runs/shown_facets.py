"""The lines that each facet of a chart shows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.model.math_text import formatted
from tbdesk.model.pacing import paced
from tbdesk.model.patterns import SlowPatternError
from tbdesk.runs.baseline import BaselineRuns, baseline_of
from tbdesk.runs.facets import Facet, FacetError, check_facets, in_order, split_by_facet
from tbdesk.runs.selection import RunSelection, ShownGroup, ShownRun


class ShownFacet(NamedTuple):
    facet: Facet
    lines: Sequence[ShownRun | ShownGroup]
    """A method has the same key, name and slot in every facet."""
    baseline: BaselineRuns | None
    """Only the baseline's runs in this facet."""


def shown_facets(selection: RunSelection, groups: Sequence[ShownGroup] | None = None) -> list[ShownFacet]:
    """Returns the facets in order, or none if the runs are not split. Raises FacetError.

    `groups` take the place of the selection's.
    """
    faceting, facets = selection.faceting, selection.facets
    runs = [shown.run for shown in selection.drawn if shown.run.points]
    if not (faceting and runs):
        return []
    if not facets:
        raise FacetError(SlowPatternError(faceting.pattern))
    check_facets(runs, faceting, facets, selection.run_configs)
    lines: defaultdict[Facet, list[ShownRun | ShownGroup]] = defaultdict(list)
    if groups := groups or selection.shown_groups:
        for shown_group in paced(groups):
            for facet, (part,) in split_by_facet([shown_group.group], facets).items():
                lines[facet].append(shown_group._replace(group=part))
    else:
        for shown in paced(selection.drawn):
            lines[facets[shown.key]].append(_as_method(selection, shown))
    baseline = baseline_of(selection)

    def baseline_in(facet: Facet) -> BaselineRuns | None:
        if baseline is None:
            return None
        return baseline._replace(
            runs=tuple(member for member in baseline.runs if facets[member.run.key] == facet),
            validation_runs=tuple(member for member in baseline.validation_runs if facets[member.run.key] == facet),
        )

    return [
        ShownFacet(facet, lines[facet], baseline_in(facet)) for facet in in_order({facets[run.key] for run in runs})
    ]


def _as_method(selection: RunSelection, shown: ShownRun) -> ShownRun:
    name = formatted(selection.aliases.get(shown.key, "")) or selection.line_name(selection.line_key(shown.key))
    if selection.run_configs[shown.key].owner:  # Two lines of a chart must not have the same key.
        return shown._replace(alias=name)
    return shown._replace(alias=name, line=selection.line_key(shown.key))
