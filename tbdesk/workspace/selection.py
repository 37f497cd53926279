"""Which runs are shown, and in which colours."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from tbdesk.model.groups import Group
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.filtering import matcher
from tbdesk.workspace.grouping import Grouping, groups_of

SHOWN_AT_FIRST = 50


class ShownRun(NamedTuple):
    run: Run
    slot: int
    """Picks its colour and dashes."""

    @property
    def key(self) -> str:
        return self.run.key


class ShownGroup(NamedTuple):
    group: Group
    """With only the members that are shown."""
    slot: int
    grouping: Grouping

    @property
    def key(self) -> str:
        return _key_of(self.group)


def _key_of(group: Group) -> str:
    return f"\0{group.name}"  # No path has one.


class RunSelection:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.listed: list[Run] = []
        """The runs that match the filter."""
        self.filter = ""
        self.grouping = Grouping()
        self._groups: list[Group] = []
        self._line_keys: dict[str, str] = {}
        """While there are groups: by a run's key, its group's."""
        self._group_slots: dict[str, int] = {}
        self._older: set[str] = set()
        self._slots: dict[str, int] = {}
        self._chosen: dict[str, bool] = {}
        self._held_back: set[str] = set()
        self._thinning = True
        self._settled_sources: set[str] = set()
        self._before_solo: dict[str, bool] | None = None

    def update(self, snapshot: Snapshot) -> None:
        self.runs = snapshot.runs
        keys = {run.key for run in self.runs}
        if keys != self._slots.keys():
            self._slots = {key: slot for key, slot in self._slots.items() if key in keys}
            self._chosen = {key: ticked for key, ticked in self._chosen.items() if key in keys}
            taken = set(self._slots.values())
            free = (slot for slot in count() if slot not in taken)
            self._slots.update({run.key: next(free) for run in self.runs if run.key not in self._slots})
        # Only sources on their first reading are thinned out, so a run that appears later is shown.
        fresh = [source for source in snapshot.sources if source.path not in self._settled_sources]
        arrivals = [run for source in fresh for run in source.datasets if isinstance(run, Run)]
        newest_first = sorted(arrivals, key=lambda run: run.last_time, reverse=True)
        self._older = (self._older & keys) - {run.key for run in arrivals}
        self._older.update(run.key for run in newest_first[SHOWN_AT_FIRST:])
        self._settled_sources = {source.path for source in snapshot.sources if not (source.loading or source.cancelled)}
        self.set_grouping(self.grouping)

    def set_grouping(self, grouping: Grouping) -> None:
        """The limit on what is shown then counts groups, and so never splits one."""
        self.grouping, self._groups = grouping, groups_of(self.runs, grouping) if grouping else []
        self._line_keys = {run.key: _key_of(group) for group in self._groups for run, _ in group.members}
        keys = dict.fromkeys(self._line_keys.values())
        kept = {key: slot for key, slot in self._group_slots.items() if key in keys}
        taken = set(kept.values())
        free = (slot for slot in count() if slot not in taken)
        self._group_slots = {key: kept[key] if key in kept else next(free) for key in keys}
        self._held_back = set() if grouping else self._older
        newest_first = sorted(self._groups, key=lambda group: -max(run.last_time for run, _ in group.members))
        for group in newest_first[SHOWN_AT_FIRST:]:
            if self._older.issuperset(members := [run.key for run, _ in group.members]):
                self._held_back.update(members)
        self.set_filter(self.filter)

    def set_filter(self, text: str) -> None:
        self.filter, matches = text, matcher(text)
        self.listed = [run for run in self.runs if matches(run.label)]
        # Someone who searches for a run wants to see it, however old it is.
        self._thinning = not text.strip() or len({self.line_key(run.key) for run in self.listed}) > SHOWN_AT_FIRST

    def slot(self, key: str) -> int:
        return self._group_slots[self._line_keys[key]] if self.grouping else self._slots[key]

    def line_key(self, key: str) -> str:
        """The key of the line that draws this run."""
        return self._line_keys.get(key, key)

    def is_ticked(self, key: str) -> bool:
        return self._chosen.get(key, not self._thinning or key not in self._held_back)

    @property
    def shown(self) -> list[ShownRun]:
        return [ShownRun(run, self._slots[run.key]) for run in self.listed if self.is_ticked(run.key)]

    @property
    def shown_groups(self) -> list[ShownGroup]:
        shown = {run.key for run in self.listed if self.is_ticked(run.key)}
        groups = (Group(name, tuple(one for one in members if one.run.key in shown)) for name, members in self._groups)
        return [
            ShownGroup(group, self._group_slots[_key_of(group)], self.grouping) for group in groups if group.members
        ]

    @property
    def held_back(self) -> int:
        """How many listed runs are hidden for no other reason than that there are so many."""
        return sum(run.key not in self._chosen and not self.is_ticked(run.key) for run in self.listed)

    def tick(self, keys: Iterable[str], ticked: bool) -> None:
        self._chosen.update(dict.fromkeys(keys, ticked))
        self._before_solo = None

    def solo(self, keys: Iterable[str]) -> None:
        """Show only these. Asking for the same again brings back what was shown before."""
        wanted = set(keys)
        if self._before_solo is not None and wanted == {shown.run.key for shown in self.shown}:
            self._chosen, self._before_solo = self._before_solo, None
            return
        self._before_solo = self._chosen if self._before_solo is None else self._before_solo
        self._chosen = {run.key: run.key in wanted for run in self.runs}
