"""The groups that a grouping makes of a catalog's runs."""

import copy
from dataclasses import replace

from tbdesk.model.colours import train_runs_by_validation
from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.growth import replaced_positions
from tbdesk.model.pacing import paced
from tbdesk.model.patterns import SlowPatternError
from tbdesk.runs.catalog import MAX_SHOWN_BY_DEFAULT, RunCatalog
from tbdesk.runs.facets import Facet, facets_of
from tbdesk.runs.grouping import separate_groups
from tbdesk.runs.methods import methods_of
from tbdesk.workspace.runs import Faceting, Grouping

GROUP_PREFIX = "\0"  # Starts every group's key. No path contains it, so no run has the same key.


class GroupedRuns:
    """It is never changed once it is made, so any thread may read it. A line is a group, or else a run."""

    def __init__(self, catalog: RunCatalog, grouping: Grouping, refused: frozenset[str] = frozenset()) -> None:
        self.catalog, self.grouping = catalog, grouping
        self.outline = object()
        """The same object in a later result if the groups have the same names and members."""
        self.refused = refused
        """The patterns that took too long. With such a pattern, each run forms a group by itself."""
        self.facets = self._find_facets()
        """Each run's facet by its key, if the runs are split."""
        self.groups = {GROUP_PREFIX + group.name: group for group in self._make_groups()}
        """With facets, these are the methods, even if the runs are not grouped."""
        self.line_keys = {run.key: line for line, group in paced(self.groups.items()) for run, _ in group.members}
        """Maps a run's key to its group's key."""
        paired = train_runs_by_validation(group.name for group in self.groups.values())
        self.partners = catalog.partners | {
            GROUP_PREFIX + second: GROUP_PREFIX + first for second, first in paired.items()
        }
        """Maps a line's key to the key of the line whose colour it shares."""
        self.first_run_keys = {line: group.members[0].run.key for line, group in self.groups.items()}
        """Maps a group's key to the key of its first run, under which the group's slot is stored."""
        self.held_back = self._held_back()
        """The runs that are not shown by default."""

    def after(self, catalog: RunCatalog, grouping: Grouping) -> "GroupedRuns":
        """Runs are grouped again only if the rule or the catalog's outline has changed."""
        if (catalog.all_runs is self.catalog.all_runs) and grouping == self.grouping:
            return self
        if catalog.outline is not self.catalog.outline or not has_same_rule(grouping, self.grouping):
            return GroupedRuns(catalog, grouping, self.refused)
        later = copy.copy(self)
        later.catalog, later.grouping = catalog, grouping
        if self.groups:
            grown = replaced_positions(self.catalog.all_runs, catalog.all_runs)
            later.groups = dict(self.groups)
            for line in {self.line_keys[catalog.all_runs[position].key] for position in grown}:
                keys = [run.key for run, _ in self.groups[line].members]
                members = tuple(GroupMember(catalog.by_key[key], catalog.configs[key].owner) for key in keys)
                later.groups[line] = self.groups[line]._replace(members=members)
        later.held_back = later._held_back()
        return later

    def _find_facets(self) -> dict[str, Facet]:
        faceting = self.grouping.facets
        if faceting and faceting.pattern not in self.refused:
            try:
                return facets_of(self.catalog.all_runs, faceting, self.catalog.configs)
            except SlowPatternError:
                self.refused |= {faceting.pattern}
        return {}

    def _make_groups(self) -> list[Group]:
        grouping = self.grouping if self.facets else replace(self.grouping, facets=Faceting())
        if not (grouping or grouping.facets):
            return []
        if grouping.pattern not in self.refused:
            try:
                return methods_of(self.catalog.all_runs, grouping, self.facets, self.catalog.configs)
            except SlowPatternError:
                self.refused |= {grouping.pattern}
        return separate_groups(self.catalog.all_runs, self.catalog.configs)

    def _held_back(self) -> frozenset[str]:
        """The limit on shown runs counts whole groups, so it never splits a group."""
        older = self.catalog.older
        if not self.groups:
            return older
        groups = list(self.groups.values())
        times = [max(run.last_time for run, _ in group.members) for group in paced(groups)]
        held_back: set[str] = set()
        for index in paced(sorted(range(len(groups)), key=times.__getitem__, reverse=True)[MAX_SHOWN_BY_DEFAULT:]):
            members = [run.key for run, owner in groups[index].members if not owner]
            if older.issuperset(members):
                held_back.update(members)
        return frozenset(held_back)


def has_same_rule(first: Grouping, second: Grouping) -> bool:
    """Whether both make the same groups, even if they draw them differently."""
    return replace(first, centre=second.centre, band=second.band, ends_at_shortest=second.ends_at_shortest) == second
