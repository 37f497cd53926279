"""Which runs are shown, and in which colours."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from tbdesk.model.colours import slot_of
from tbdesk.model.groups import Group
from tbdesk.model.run import Run
from tbdesk.model.setups import Setup, setups
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.filtering import matcher
from tbdesk.workspace.grouping import Grouping, groups_of
from tbdesk.workspace.runs import BY_RUN, RunsView

SHOWN_AT_FIRST = 50
_GROUP = "\0"  # Begins a group's key, since no path has one.


class ShownRun(NamedTuple):
    run: Run
    slot: int
    """Picks its colour and dashes."""
    alias: str = ""

    @property
    def key(self) -> str:
        return self.run.key


class ShownGroup(NamedTuple):
    group: Group
    """With only the members that are shown."""
    slot: int
    grouping: Grouping
    alias: str = ""

    @property
    def key(self) -> str:
        return _GROUP + self.group.name


def listed_by_name(selection: "RunSelection", runs: list[Run]) -> list[Run]:
    matches = matcher(selection.filter)
    return [run for run in runs if matches(run.label) or matches(selection.label(run))]


class RunSelection:
    def __init__(self, lister: Callable[["RunSelection", list[Run]], list[Run]] = listed_by_name) -> None:
        """`lister` filters and sorts the runs that are not hidden."""
        self.everything: list[Run] = []
        self.runs: list[Run] = []
        """Without the folders that `add_hparams` makes, which go with their runs."""
        self.listed: list[Run] = []
        self.setups: dict[str, Setup] = {}
        self.annexes: dict[str, list[Run]] = {}
        self._lister = lister
        self._groups: list[Group] = []
        self._line_keys: dict[str, str] = {}
        """While there are groups: by a run's key, its group's."""
        self._older: set[str] = set()
        self._held_back: set[str] = set()
        self._thinning = True
        self._settled_sources: set[str] = set()
        self.restore(RunsView())

    def view(self) -> RunsView:
        maps: dict[str, Any] = {name: dict(getattr(self, name)) for name in BY_RUN}
        maps |= {"group_aliases": dict(self.group_aliases), "group_slots": dict(self._group_slots)}
        return RunsView(self.filter, self.table, self.grouping, **maps)

    def restore(self, view: RunsView) -> None:
        """What it says of runs that are not here waits for them."""
        self.filter, self.table, self.grouping = view.filter, view.table, view.grouping
        self.ticked, self.hidden, self.slots = dict(view.ticked), dict(view.hidden), dict(view.slots)
        self.aliases, self.notes, self.colours = dict(view.aliases), dict(view.notes), dict(view.colours)
        self.group_aliases, self._group_slots = dict(view.group_aliases), dict(view.group_slots)
        self._provisional: set[str] = set()
        """The runs that got their slots during this load."""
        self._before_solo: dict[str, bool] | None = None
        self._regroup()

    def update(self, snapshot: Snapshot) -> None:
        self.everything, self.annexes = snapshot.runs, {}
        self.setups = setups(self.everything)
        for run in self.everything:
            if owner := self.setups[run.key].owner:
                self.annexes.setdefault(owner.key, []).append(run)
        self.runs = [run for run in self.everything if not self.setups[run.key].owner]
        keys = {run.key for run in self.runs}
        # Only sources on their first reading are thinned out, so a run that appears later is shown.
        fresh = [source for source in snapshot.sources if source.path not in self._settled_sources]
        arrivals = [run for source in fresh for run in source.datasets if isinstance(run, Run) and run.key in keys]
        newest_first = sorted(arrivals, key=lambda run: run.last_time, reverse=True)
        self._older = (self._older & keys) - {run.key for run in arrivals}
        self._older.update(run.key for run in newest_first[SHOWN_AT_FIRST:])
        self._settled_sources = {source.path for source in snapshot.sources if not (source.loading or source.cancelled)}
        is_loading = any(source.loading for source in snapshot.sources)
        if not self._provisional <= keys:  # Some proved to be annexes, and must not leave colours unused.
            self.slots = {key: slot for key, slot in self.slots.items() if key not in self._provisional}
        if snapshot.sources and not is_loading:
            self.slots = {key: slot for key, slot in self.slots.items() if key in keys}
        self._provisional = keys & (self._provisional | (keys - self.slots.keys())) if is_loading else set()
        self._regroup()

    def set_grouping(self, grouping: Grouping) -> None:
        if replace(grouping, centre=self.grouping.centre, band=self.grouping.band) != self.grouping:
            self._group_slots = {}
        self.grouping = grouping
        self._regroup()

    def _regroup(self) -> None:
        """The limit on what is shown counts groups, and so never splits one."""
        _give_slots(self.slots, (run.key for run in self.runs))
        self._groups = groups_of(self.everything, self.grouping, self.setups) if self.grouping else []
        self._line_keys = {run.key: _GROUP + group.name for group in self._groups for run, _ in group.members}
        _give_slots(self._group_slots, (group.name for group in self._groups))
        self._held_back = set() if self.grouping else self._older
        newest_first = sorted(self._groups, key=lambda group: -max(run.last_time for run, _ in group.members))
        for group in newest_first[SHOWN_AT_FIRST:]:
            if self._older.issuperset(members := [run.key for run, owner in group.members if not owner]):
                self._held_back.update(members)
        self._list()

    def set_filter(self, text: str) -> None:
        self.filter = text
        self._list()

    def change_table(self, **changes: Any) -> None:
        self.table = replace(self.table, **changes)
        self._list()

    def mark(self, what: str, keys: Iterable[str], value: str | bool) -> None:
        """`what` is hidden, aliases, notes or colours. An empty value takes the mark away."""
        marks = getattr(self, what) | dict.fromkeys(self.slots.keys() & keys, value)
        setattr(self, what, {key: mark for key, mark in marks.items() if mark})
        self._list()

    def _list(self) -> None:
        self.listed = self._lister(self, [run for run in self.runs if run.key not in self.hidden])
        # Someone who searches for a run wants to see it, however old it is.
        is_search = bool(self.filter.strip() or self.table.best)
        self._thinning = not is_search or len({self.line_key(run.key) for run in self.listed}) > SHOWN_AT_FIRST
        self._line_colours = {self.line_key(key): colour for key, colour in self.colours.items()}

    def label(self, run: Run) -> str:
        return self.aliases.get(run.key, run.label)

    def slot(self, key: str) -> int:
        """A group has the colour that was given to any of its runs."""
        if colour := self._line_colours.get(line := self.line_key(key)):
            return slot_of(colour)
        return self._group_slots[line[1:]] if self.grouping else self.slots[key]

    def recolour(self) -> None:
        """What is shown gets the first slots, which are the easiest to tell apart."""
        slots = self._group_slots if self.grouping else self.slots
        first = [one.group.name for one in self.shown_groups] if self.grouping else [one.key for one in self.shown]
        slots.update({key: slot for slot, key in enumerate(dict.fromkeys([*first, *slots]))})

    def line_key(self, key: str) -> str:
        """The key of the line that draws this run."""
        return self._line_keys.get(key, key)

    def group_of(self, key: str) -> str:
        return self._line_keys[key].removeprefix(_GROUP)

    def with_groups(self, keys: Iterable[str]) -> list[str]:
        """These runs, and all that share a line with them."""
        lines = set(map(self.line_key, keys))
        return [run.key for run in self.runs if self.line_key(run.key) in lines]

    def name_group(self, name: str, alias: str) -> None:
        self.group_aliases = {key: text for key, text in (self.group_aliases | {name: alias}).items() if text}

    def is_ticked(self, key: str) -> bool:
        return self.ticked.get(key, not self._thinning or key not in self._held_back)

    @property
    def shown(self) -> list[ShownRun]:
        return [
            ShownRun(run, self.slot(run.key), self.aliases.get(run.key, ""))
            for run in self.listed
            if self.is_ticked(run.key)
        ]

    @property
    def drawn(self) -> list[ShownRun]:
        """What is shown, each run followed by what `add_hparams` logged for it."""
        return [
            one
            for shown in self.shown
            for one in (
                shown,
                *(ShownRun(run, shown.slot, self.label(shown.run)) for run in self.annexes.get(shown.key, ())),
            )
        ]

    @property
    def shown_groups(self) -> list[ShownGroup]:
        shown, found = {run.key for run in self.listed if self.is_ticked(run.key)}, []
        for name, everyone in self._groups:
            if members := tuple(one for one in everyone if (one.owner or one.run).key in shown):
                alias = self.group_aliases.get(name, "")
                found.append(ShownGroup(Group(name, members), self.slot(members[0].run.key), self.grouping, alias))
        return found

    @property
    def held_back(self) -> int:
        """How many listed runs are hidden for no other reason than that there are so many."""
        return sum(run.key not in self.ticked and not self.is_ticked(run.key) for run in self.listed)

    def tick(self, keys: Iterable[str], ticked: bool) -> None:
        self.ticked.update(dict.fromkeys(self.slots.keys() & keys, ticked))
        self._before_solo = None

    def solo(self, keys: Iterable[str]) -> None:
        """Show only these. Asking for the same again brings back what was shown before."""
        wanted = set(keys)
        if wanted & {run.key for run in self.listed} != {shown.key for shown in self.shown} or not self.widen():
            self.narrow(wanted)

    def narrow(self, keys: Collection[str]) -> None:
        self._before_solo = self.ticked if self._before_solo is None else self._before_solo
        self.ticked = {run.key: run.key in keys for run in self.runs}

    def widen(self) -> bool:
        """Back to what was shown before it was narrowed. Whether it had been."""
        before, self._before_solo = self._before_solo, None
        self.ticked = self.ticked if before is None else before
        return before is not None


def _give_slots(slots: dict[str, int], keys: Iterable[str]) -> None:
    taken = set(slots.values())
    free = (slot for slot in count() if slot not in taken)
    slots.update({key: next(free) for key in keys if key not in slots})
