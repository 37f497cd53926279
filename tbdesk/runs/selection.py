"""Which runs are shown, and in which colours."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from tbdesk.expressions.filtering import matcher
from tbdesk.model.colours import custom_colour_slot, train_runs_by_validation, with_next_dash
from tbdesk.model.groups import Group
from tbdesk.model.patterns import SlowPatternError
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig, differing_keys, run_configs, value_as_text
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.grouping import groups_of, separate_groups
from tbdesk.runs.labels import short_labels
from tbdesk.workspace.runs import PER_RUN_FIELDS, Grouping, RunsView

MAX_SHOWN_BY_DEFAULT = 50
_GROUP_PREFIX = "\0"  # Starts every group's key. No path contains it, so no run has the same key.


class ShownRun(NamedTuple):
    run: Run
    slot: int
    """Selects the run's colour and dashes."""
    alias: str = ""

    @property
    def key(self) -> str:
        return self.run.key


class ShownGroup(NamedTuple):
    group: Group
    """The group, with only the members that are shown."""
    slot: int
    grouping: Grouping
    alias: str = ""

    @property
    def key(self) -> str:
        return _GROUP_PREFIX + self.group.name


def listed_by_name(selection: "RunSelection", runs: list[Run]) -> list[Run]:
    matches = matcher(selection.filter)
    return [run for run in runs if matches(run.label) or matches(selection.label(run))]


class RunSelection:
    def __init__(self, lister: Callable[["RunSelection", list[Run]], list[Run]] = listed_by_name) -> None:
        """`lister` filters and sorts the runs that are not hidden."""
        self.all_runs: list[Run] = []
        self.runs: list[Run] = []
        """All runs except the folders that `add_hparams` makes, which belong to their parent runs."""
        self.listed: list[Run] = []
        self.run_configs: dict[str, RunConfig] = {}
        self.hparam_runs: dict[str, list[Run]] = {}
        self._lister = lister
        self._groups: list[Group] = []
        self._refused_patterns: set[str] = set()
        self._line_keys: dict[str, str] = {}
        """Maps a run's key to its group's key, while runs are grouped."""
        self._partners: dict[str, str] = {}
        """Maps a line's key to the key of the line whose colour it shares."""
        self._labels: dict[str, str] = {}
        self._older: set[str] = set()
        self._held_back: set[str] = set()
        self._is_limited = True
        self._is_loaded = False
        self._first_run_keys: dict[str, str] = {}
        """Maps a group's key to the key of its first run, under which the group's slot is stored."""
        self._group_names: dict[str, str] = {}
        self._loaded_sources: set[str] = set()
        self.restore(RunsView())

    def view(self) -> RunsView:
        maps: dict[str, Any] = {name: dict(getattr(self, name)) for name in PER_RUN_FIELDS}
        return RunsView(self.filter, self.table, self.grouping, **maps)

    def restore(self, view: RunsView) -> None:
        """Settings for runs that are not loaded are kept, and apply once those runs appear."""
        self.filter, self.table, self.grouping = view.filter, view.table, view.grouping
        self.ticked, self.hidden, self.slots = dict(view.ticked), dict(view.hidden), dict(view.slots)
        self.aliases, self.notes, self.colours = dict(view.aliases), dict(view.notes), dict(view.colours)
        self.group_aliases, self.group_slots = dict(view.group_aliases), dict(view.group_slots)
        self._provisional: set[str] = set()
        """The runs that got their slots during this load."""
        self._before_solo: dict[str, bool] | None = None
        self._regroup()

    def update(self, snapshot: Snapshot) -> None:
        self.all_runs = snapshot.runs
        self.hparam_runs = {}
        self.run_configs = run_configs(self.all_runs)
        for run in self.all_runs:
            if owner := self.run_configs[run.key].owner:
                self.hparam_runs.setdefault(owner.key, []).append(run)
        self.runs = [run for run in self.all_runs if not self.run_configs[run.key].owner]
        keys = {run.key for run in self.runs}
        self._labels = self._short_labels()
        # The limit on shown runs applies only during a source's first load, so a run that appears later is shown.
        new_sources = [source for source in snapshot.sources if source.path not in self._loaded_sources]
        new_runs = [
            run for source in new_sources for run in source.datasets if isinstance(run, Run) and run.key in keys
        ]
        newest_first = sorted(new_runs, key=lambda run: run.last_time, reverse=True)
        self._older = (self._older & keys) - {run.key for run in new_runs}
        self._older.update(run.key for run in newest_first[MAX_SHOWN_BY_DEFAULT:])
        self._loaded_sources = {source.path for source in snapshot.sources if not (source.loading or source.cancelled)}
        is_loading = any(source.loading for source in snapshot.sources)
        if not self._provisional <= keys:  # Some were `add_hparams` folders, so free their colours.
            self.slots = {key: slot for key, slot in self.slots.items() if key not in self._provisional}
        self._is_loaded = bool(snapshot.sources) and not is_loading
        if self._is_loaded:
            self.slots = {key: slot for key, slot in self.slots.items() if key in keys}
        self._provisional = keys & (self._provisional | (keys - self.slots.keys())) if is_loading else set()
        self._regroup()

    def _short_labels(self) -> dict[str, str]:
        """Returns short labels by run key. A bare number, such as a Hydra job's, gets a few hyperparameters added."""
        short = short_labels(tuple(run.label for run in self.runs))
        labels = {run.key: short[run.label] for run in self.runs if run.label in short}
        numbered = {key: self.run_configs[key] for key, label in labels.items() if label.rpartition("/")[2].isdigit()}
        keys = differing_keys(numbered)
        if len(keys) <= 3:
            for key, (hparams, *_) in numbered.items():
                labels[key] += "".join(
                    f" {name}={value_as_text(hparams[name])[:20]}" for name in keys if name in hparams
                )
        return labels

    def set_grouping(self, grouping: Grouping) -> None:
        if replace(grouping, centre=self.grouping.centre, band=self.grouping.band) != self.grouping:
            self.group_slots = {}
        self.grouping = grouping
        self._regroup()

    def _regroup(self) -> None:
        """The limit on shown runs counts whole groups, so it never splits a group."""
        keys = {run.name: run.key for run in self.runs}
        self._partners = {keys[second]: keys[first] for second, first in train_runs_by_validation(keys).items()}
        _assign_slots(self.slots, [key for key in keys.values() if key not in self._partners])
        self._groups = self._make_groups() if self.grouping else []
        self._line_keys = {run.key: _GROUP_PREFIX + group.name for group in self._groups for run, _ in group.members}
        paired = train_runs_by_validation(group.name for group in self._groups)
        self._partners |= {_GROUP_PREFIX + second: _GROUP_PREFIX + first for second, first in paired.items()}
        self._first_run_keys = {_GROUP_PREFIX + name: members[0].run.key for name, members in self._groups}
        slot_keys = [key for line, key in self._first_run_keys.items() if line not in self._partners]
        if self._is_loaded:
            self.group_slots = {key: self.group_slots[key] for key in slot_keys if key in self.group_slots}
        _assign_slots(self.group_slots, slot_keys)
        self._held_back = set() if self.grouping else self._older
        newest_first = sorted(self._groups, key=lambda group: -max(run.last_time for run, _ in group.members))
        for group in newest_first[MAX_SHOWN_BY_DEFAULT:]:
            members = [run.key for run, owner in group.members if not owner]
            if self._older.issuperset(members):
                self._held_back.update(members)
        self._update_listed()

    def _make_groups(self) -> list[Group]:
        if not self.grouping_error:
            try:
                return groups_of(self.all_runs, self.grouping, self.run_configs)
            except SlowPatternError:
                self._refused_patterns.add(self.grouping.pattern)
        return separate_groups(self.all_runs, self.run_configs)

    @property
    def grouping_error(self) -> str:
        """Why the grouping's pattern is not applied, or "". Each run then forms a group by itself."""
        pattern = self.grouping.pattern
        return str(SlowPatternError(pattern)) if pattern in self._refused_patterns else ""

    def set_filter(self, text: str) -> None:
        self.filter = text
        self._update_listed()

    def change_table(self, **changes: Any) -> None:
        self.table = replace(self.table, **changes)
        self._update_listed()

    def mark(self, what: str, keys: Iterable[str], value: str | bool) -> None:
        """`what` is hidden, aliases, notes, colours or group_aliases. An empty value removes the mark."""
        marks = getattr(self, what) | dict.fromkeys(self.run_configs.keys() & keys, value)
        setattr(self, what, {key: mark for key, mark in marks.items() if mark})
        self._update_listed()

    def _update_listed(self) -> None:
        self._group_names = {_GROUP_PREFIX + group.name: self._group_name(group) for group in self._groups}
        self.listed = self._lister(self, [run for run in self.runs if run.key not in self.hidden])
        # Someone who searches for a run wants to see it, however old it is.
        is_search = bool(self.filter.strip() or self.table.best)
        self._is_limited = not is_search or len({self.line_key(run.key) for run in self.listed}) > MAX_SHOWN_BY_DEFAULT
        self._line_colours = {self.line_key(key): colour for key, colour in self.colours.items()}

    def label(self, run: Run) -> str:
        return self.aliases.get(run.key) or self._labels.get(run.key, run.label)

    def slot(self, key: str) -> int:
        """A group takes a colour that the user gave to any of its runs. Views may still ask about a removed run."""
        return self._line_slot(self.line_key(key))

    def _line_slot(self, line: str) -> int:
        if colour := self._line_colours.get(line):
            return custom_colour_slot(colour)
        if line in self._partners:
            return with_next_dash(self._line_slot(self._partners[line]))
        slots = self.group_slots if self.grouping else self.slots
        return slots.get(self._slot_key(line), 0)

    def _slot_key(self, line: str) -> str:
        return self._first_run_keys.get(line, line)

    def recolour(self) -> None:
        """Gives the shown lines the first slots, which are the easiest to tell apart."""
        slots = self.group_slots if self.grouping else self.slots
        lines = (self.line_key(shown.key) for shown in self.shown)
        first = [self._slot_key(self._partners.get(line, line)) for line in lines]
        slots.update({key: slot for slot, key in enumerate(dict.fromkeys([*first, *slots]))})

    def line_key(self, key: str) -> str:
        """Returns the key of the line that draws this run."""
        return self._line_keys.get(key, key)

    def group_of(self, key: str) -> str:
        return self._group_names.get(self.line_key(key), "")

    def with_groups(self, keys: Iterable[str]) -> list[str]:
        """Returns the keys of these runs, and of all runs in the same groups."""
        lines = set(map(self.line_key, keys))
        return [run.key for run in self.runs if self.line_key(run.key) in lines]

    def _group_name(self, group: Group) -> str:
        aliases = [self.group_aliases.get(run.key, "") for run, owner in group.members if not owner]
        alias = max(set(aliases), key=aliases.count, default="") if self.group_aliases else ""
        return alias if alias and 2 * aliases.count(alias) > len(aliases) else group.name

    @property
    def partial_groups(self) -> int:
        """The number of groups that are drawn from only some of their runs."""
        sizes = {group.name: len(group.members) for group in self._groups}
        return sum(len(shown.group.members) < sizes[shown.group.name] for shown in self.shown_groups)

    def is_ticked(self, key: str) -> bool:
        return self.ticked.get(key, not self._is_limited or key not in self._held_back)

    @property
    def shown(self) -> list[ShownRun]:
        return [ShownRun(run, self.slot(run.key), self.label(run)) for run in self.listed if self.is_ticked(run.key)]

    @property
    def drawn(self) -> list[ShownRun]:
        """The shown runs, each followed by the runs that `add_hparams` made for it."""
        drawn = []
        for shown in self.shown:
            drawn.append(shown)
            for run in self.hparam_runs.get(shown.key, ()):
                drawn.append(ShownRun(run, shown.slot, self.label(shown.run)))
        return drawn

    @property
    def shown_groups(self) -> list[ShownGroup]:
        shown = {run.key for run in self.listed if self.is_ticked(run.key)}
        groups = []
        for name, all_members in self._groups:
            members = tuple(member for member in all_members if (member.owner or member.run).key in shown)
            if members:
                alias = self._group_names[_GROUP_PREFIX + name]
                groups.append(ShownGroup(Group(name, members), self.slot(members[0].run.key), self.grouping, alias))
        return groups

    @property
    def held_back(self) -> int:
        """The number of listed runs that are not shown only because there are too many runs."""
        return sum(run.key not in self.ticked and not self.is_ticked(run.key) for run in self.listed)

    def tick(self, keys: Iterable[str], ticked: bool) -> None:
        self.ticked.update(dict.fromkeys(self.run_configs.keys() & keys, ticked))
        self._before_solo = None

    def solo(self, keys: Iterable[str]) -> None:
        """Shows only these runs. A second call with the same keys restores what was shown before."""
        wanted = set(keys)
        is_already_solo = wanted & {run.key for run in self.listed} == {shown.key for shown in self.shown}
        if is_already_solo and self.widen():
            return
        self.narrow(wanted)

    def narrow(self, keys: Collection[str]) -> None:
        if self._before_solo is None:
            self._before_solo = self.ticked
        self.ticked = {run.key: run.key in keys for run in self.runs}

    def widen(self) -> bool:
        """Restores what was shown before `narrow`. Returns whether there was anything to restore."""
        if self._before_solo is None:
            return False
        self.ticked = self._before_solo
        self._before_solo = None
        return True


def _assign_slots(slots: dict[str, int], keys: Iterable[str]) -> None:
    taken = set(slots.values())
    free = (slot for slot in count() if slot not in taken)
    slots.update({key: next(free) for key in keys if key not in slots})
