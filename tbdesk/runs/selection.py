"""Which runs are shown, and in which colours."""

import copy
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple, TypeVar

from tbdesk.expressions.filtering import matcher
from tbdesk.model.colours import BASELINE_SLOT, custom_colour_slot, with_next_dash
from tbdesk.model.formulas import Formula
from tbdesk.model.groups import Group
from tbdesk.model.math_text import formatted
from tbdesk.model.pacing import paced
from tbdesk.model.patterns import SlowPatternError
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.catalog import MAX_SHOWN_BY_DEFAULT, RunCatalog
from tbdesk.runs.derived.formulas import FormulaSnapshot
from tbdesk.runs.derived.summaries import computes_series
from tbdesk.runs.facets import Facet
from tbdesk.runs.grouped import GROUP_PREFIX, GroupedRuns, has_same_rule
from tbdesk.runs.line_marks import LineMarks
from tbdesk.workspace.runs import PER_RUN_FIELDS, Faceting, Grouping, RunsView

T = TypeVar("T")


class ShownRun(NamedTuple):
    run: Run
    slot: int
    """Selects the run's colour and dashes."""
    alias: str = ""
    line: str = ""
    """In a facet: the key of the run's method, so that it is highlighted in all facets at once."""
    place: int = 0
    """The place in legends that the user gave to the line, from 1, or 0."""

    @property
    def key(self) -> str:
        return self.line or self.run.key


class ShownGroup(NamedTuple):
    group: Group
    """The group, with only the members that are shown."""
    slot: int
    grouping: Grouping
    alias: str = ""
    place: int = 0
    """The place in legends that the user gave to the line, from 1, or 0."""

    @property
    def key(self) -> str:
        return GROUP_PREFIX + self.group.name


class ListedRuns(NamedTuple):
    """The rows of the run table."""

    runs: list[Run]
    filter_error: str = ""
    """Why the filter is invalid, or "" if it is valid. An invalid filter hides no runs."""
    depends_on_points: bool = False
    """The rows or their order may change when a run grows."""


def listed_by_name(selection: "RunSelection", runs: list[Run]) -> ListedRuns:
    if not selection.filter.strip():
        return ListedRuns(runs)
    matches = matcher(selection.filter)
    return ListedRuns([run for run in paced(runs) if matches(run.label) or matches(selection.label(run))])


class RunSelection:
    """The user's choices about runs, and what follows from them.

    Its dictionaries and lists are replaced and never modified. So a view or a `copy` costs nothing for each run.
    """

    def __init__(self, lister: Callable[["RunSelection", list[Run]], ListedRuns] = listed_by_name) -> None:
        """`lister` filters and sorts the runs that are not hidden."""
        self.is_deferred = False
        """If set, a change leaves the selection stale. The owner refreshes a copy on another thread, and adopts it."""
        self.defers_series = False
        """Like `is_deferred`, for only the changes that make it necessary to compute whole series."""
        self._computed = FormulaSnapshot(Snapshot())
        self.catalog = RunCatalog(self._computed.snapshot)
        """Its runs have the formulas as tags."""
        self.listing = ListedRuns([])
        """It is the same object for as long as the table's rows and cells are the same."""
        self._lister = lister
        self._grouped = GroupedRuns(self.catalog, Grouping())
        self._group_names: dict[str, str] = {}
        self._is_limited = True
        self._status_changes = 0
        self._listed_for: tuple[object, ...] = ()
        self._coloured_for: tuple[object, ...] = ()
        self._remembered: dict[str, tuple[tuple[object, ...], Any]] = {}
        self.restore(RunsView())

    # The user's choices.

    def view(self) -> RunsView:
        choices = self.filter, self.table, self.grouping
        maps: dict[str, Any] = {name: getattr(self, name) for name in (*PER_RUN_FIELDS, "formulas")}
        return self._remember("view", (*choices, *maps.values()), lambda: RunsView(*choices, **maps))

    def restore(self, view: RunsView) -> None:
        """Settings for runs that are not loaded are kept, and apply once those runs appear."""
        self.filter, self.table, self.grouping = view.filter, view.table, view.grouping
        self.ticked, self.hidden, self.slots = view.ticked, view.hidden, view.slots
        self.aliases, self.notes, self.colours = view.aliases, view.notes, view.colours
        self.group_aliases, self.group_slots = view.group_aliases, view.group_slots
        self.formulas = view.formulas
        self.baseline, self.dashes, self.order = view.baseline, view.dashes, view.order
        self._provisional: frozenset[str] = frozenset()
        """The runs that got their slots during this load."""
        self._provisional_groups: frozenset[str] = frozenset()
        """The keys of `group_slots` that were added during this load."""
        self._before_solo: dict[str, bool] | None = None
        self._note_change()

    def set_grouping(self, grouping: Grouping) -> None:
        if not has_same_rule(grouping, self.grouping):
            self.group_slots = {}
        self.grouping = grouping
        self._note_change()

    def bring_into_list(self, key: str) -> bool:
        """Unhides a run. Returns whether the filter and the limit on the best runs had to be cleared too."""
        self.mark("hidden", [key], False)
        self.refresh()
        if any(run.key == key for run in self.listed):
            return False
        self.change_table(best=0)
        self.set_filter("")
        return True

    def set_filter(self, text: str) -> None:
        self.filter = text
        self._note_change()

    def set_formulas(self, formulas: tuple[Formula, ...]) -> None:
        self.formulas = formulas
        self._note_change()

    def change_table(self, **changes: Any) -> None:
        self.table = replace(self.table, **changes)
        self._note_change()

    def mark(self, what: str, keys: Iterable[str], value: str | int) -> None:
        """`what` is a field of RunsView, such as hidden or aliases. An empty value removes the mark."""
        marks = getattr(self, what) | dict.fromkeys(self.run_configs.keys() & keys, value)
        setattr(self, what, {key: mark for key, mark in marks.items() if mark})
        self._note_change()

    def note_new_statuses(self) -> None:
        """A run's status can change with time alone, and the rows may depend on it."""
        self._status_changes += 1
        self._note_change()

    def set_baseline(self, keys: Iterable[str]) -> None:
        """Marks these runs and their groups. With no keys, there is no baseline."""
        self.baseline = dict.fromkeys(self.with_groups(keys), True)
        self._note_change()

    def recolour(self) -> None:
        """Gives the shown lines the first slots, which are the easiest to tell apart."""
        name = "group_slots" if self._grouped.groups else "slots"
        lines = (self.line_key(shown.key) for shown in self.shown)
        first = [self._slot_key(self._grouped.partners.get(line, line)) for line in lines]
        setattr(self, name, {key: slot for slot, key in enumerate(dict.fromkeys([*first, *getattr(self, name)]))})
        self._note_change()

    def tick(self, keys: Iterable[str], ticked: bool) -> None:
        self.ticked = self.ticked | dict.fromkeys(self.run_configs.keys() & keys, ticked)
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

    # Keeping up with the choices and the data.

    def update(self, snapshot: Snapshot) -> None:
        self._take(snapshot)
        self.refresh()

    def _take(self, snapshot: Snapshot) -> None:
        self._computed = self._computed.after(snapshot, self.formulas)
        earlier, self.catalog = self.catalog, self.catalog.after(self._computed.snapshot)
        if self.catalog.outline is not earlier.outline:
            self._free_slots()

    def refresh(self) -> None:
        """Groups, colours, filters and sorts the runs, as far as what each step depends on has changed."""
        if self.formulas != self._computed.formulas:
            self._take(self._computed.logged)
        earlier, self._grouped = self._grouped, self._grouped.after(self.catalog, self.grouping)
        if self._grouped.outline is not earlier.outline:
            self._remembered = {}  # A result that is no longer asked for would keep closed runs in memory.
        if self._coloured_for != self._colour_inputs():
            self._assign_slots()
            self._coloured_for = self._colour_inputs()
        if not self.catalog.snapshot.loading:
            self._provisional_groups = frozenset()
        has_grown = self.catalog.all_runs is not earlier.catalog.all_runs
        if self._listed_for != self._listing_inputs() or (has_grown and self.listing.depends_on_points):
            self._list()
            self._listed_for = self._listing_inputs()
        elif has_grown:
            by_key = self.catalog.by_key
            self.listing = self.listing._replace(runs=[by_key[run.key] for run in self.listed])

    @property
    def is_stale(self) -> bool:
        """The groups, colours or rows are still those of earlier choices."""
        return self._listed_for != self._listing_inputs() or self._coloured_for != self._colour_inputs()

    def copy(self) -> "RunSelection":
        """Returns a selection that another thread may use."""
        duplicate = copy.copy(self)
        duplicate._remembered = dict(self._remembered)
        return duplicate

    def adopt(self, started: "RunSelection", refreshed: "RunSelection") -> None:
        """Takes the results of `refreshed`, which was made from the copy `started`. Later choices are kept."""
        self.catalog, self._grouped, self.listing = refreshed.catalog, refreshed._grouped, refreshed.listing
        self._group_names, self._is_limited = refreshed._group_names, refreshed._is_limited
        self._listed_for, self._coloured_for = refreshed._listed_for, refreshed._coloured_for
        self._remembered, self._computed = refreshed._remembered, refreshed._computed
        if self.slots is started.slots:
            self.slots, self._provisional = refreshed.slots, refreshed._provisional
        if self.group_slots is started.group_slots:
            self.group_slots, self._provisional_groups = refreshed.group_slots, refreshed._provisional_groups

    def _note_change(self) -> None:
        is_slow = self.formulas != self._computed.formulas or computes_series(self.filter)
        if not (self.is_deferred or (self.defers_series and is_slow)):
            self.refresh()

    @property
    def computes_series(self) -> bool:
        """New data makes it necessary to compute series, which takes too long for the GUI thread."""
        return bool(self.formulas) or computes_series(self.filter)

    def _colour_inputs(self) -> tuple[object, ...]:
        return self._grouped.outline, self.slots, self.group_slots

    def _listing_inputs(self) -> tuple[object, ...]:
        marks = self.hidden, self.aliases, self.notes, self.group_aliases, self.baseline
        return (
            self._grouped.outline,
            self.grouping,
            self.filter,
            self.table,
            self.formulas,
            self._status_changes,
            *marks,
        )

    def _free_slots(self) -> None:
        keys = self.catalog.keys
        if not self._provisional <= keys:  # Some were `add_hparams` folders, so free their colours.
            self.slots = {key: slot for key, slot in self.slots.items() if key not in self._provisional}
        if self._is_loaded:
            self.slots = {key: slot for key, slot in self.slots.items() if key in keys}
        is_loading = self.catalog.snapshot.loading
        self._provisional = keys & (self._provisional | keys.difference(self.slots)) if is_loading else frozenset()

    @property
    def _is_loaded(self) -> bool:
        return bool(self.catalog.snapshot.sources) and not self.catalog.snapshot.loading

    def _assign_slots(self) -> None:
        partners = self._grouped.partners
        self.slots = _with_slots(self.slots, [run.key for run in self.runs if run.key not in partners])
        slot_keys = [key for line, key in self._grouped.first_run_keys.items() if line not in partners]
        slots, provisional = self.group_slots, self._provisional_groups
        if not provisional.issubset(slot_keys):  # Groups merge as hyperparameters are read, which frees colours.
            slots, provisional = {key: slot for key, slot in slots.items() if key not in provisional}, frozenset()
        if self._is_loaded:
            slots = {key: slots[key] for key in slot_keys if key in slots}
        self._provisional_groups = provisional.union(key for key in slot_keys if key not in slots)
        self.group_slots = _with_slots(slots, slot_keys)

    def _list(self) -> None:
        self._group_names = {line: self._group_name(group) for line, group in paced(self._grouped.groups.items())}
        self.listing = self._lister(self, [run for run in self.runs if run.key not in self.hidden])
        # Someone who searches for a run wants to see it, however old it is.
        is_search = bool(self.filter.strip() or self.table.best)
        self._is_limited = not is_search or len({self.line_key(run.key) for run in self.listed}) > MAX_SHOWN_BY_DEFAULT

    def _group_name(self, group: Group) -> str:
        if not self.group_aliases:
            return group.name
        aliases = [self.group_aliases.get(run.key, "") for run, owner in group.members if not owner]
        alias = max(set(aliases), key=aliases.count, default="")
        return alias if alias and 2 * aliases.count(alias) > len(aliases) else group.name

    def _remember(self, name: str, inputs: tuple[object, ...], compute: Callable[[], T]) -> T:
        """Returns the last result of this name if it was computed from the very same objects."""
        earlier = self._remembered.get(name)
        if earlier is None or any(old is not new for old, new in zip(earlier[0], inputs, strict=True)):
            earlier = self._remembered[name] = inputs, compute()
        result: T = earlier[1]
        return result

    # What follows from the choices.

    @property
    def all_runs(self) -> list[Run]:
        return self.catalog.all_runs

    @property
    def runs(self) -> list[Run]:
        """All runs except the folders that `add_hparams` makes, which belong to their parent runs."""
        return self.catalog.runs

    @property
    def computed_formulas(self) -> tuple[Formula, ...]:
        """The formulas that the runs have now. While the selection is stale, they may differ from `formulas`."""
        return self._computed.formulas

    @property
    def logged_tags(self) -> frozenset[str]:
        return self.catalog.tags if self._computed.logged_tags is None else self._computed.logged_tags

    def logged_run(self, key: str) -> Run:
        """Returns the run without its formulas."""
        return self._computed.logged_run(key) or self.catalog.by_key[key]

    @property
    def run_configs(self) -> dict[str, RunConfig]:
        return self.catalog.configs

    @property
    def hparam_runs(self) -> dict[str, list[Run]]:
        return self.catalog.hparam_runs

    @property
    def listed(self) -> list[Run]:
        return self.listing.runs

    @property
    def grouping_error(self) -> str:
        """Why the grouping's pattern is not applied, or "". Each run then forms a group by itself."""
        pattern = self.grouping.pattern
        return str(SlowPatternError(pattern)) if pattern in self._grouped.refused else ""

    @property
    def facets(self) -> dict[str, Facet]:
        """Each run's facet by its key. It is empty if the runs are not split, or if the pattern was refused."""
        return self._grouped.facets

    @property
    def faceting(self) -> Faceting:
        """The rule that `facets` come from. While the selection is stale, it may differ from that of `grouping`."""
        return self._grouped.grouping.facets

    def label(self, run: Run) -> str:
        return self.aliases.get(run.key) or self.catalog.labels.get(run.key, run.label)

    def slot(self, key: str) -> int:
        """A group takes a colour that the user gave to any of its runs. Views may still ask about a removed run."""
        return self._line_slot(self.line_key(key))

    def _line_slot(self, line: str) -> int:
        return self._line_marks().with_dashes(line, self._colour_slot(line))

    def _colour_slot(self, line: str) -> int:
        grouped = self._grouped
        if self.baseline and line in self._baseline_lines():
            return BASELINE_SLOT
        if self.colours and (colour := self._line_marks().colours.get(line)):
            return custom_colour_slot(colour)
        if line in grouped.partners:
            return with_next_dash(self._line_slot(grouped.partners[line]))
        slots = self.group_slots if grouped.groups else self.slots
        return slots.get(self._slot_key(line), 0)

    def is_baseline(self, key: str) -> bool:
        line = self.line_key(key)
        return self._grouped.partners.get(line, line) in self._baseline_lines()

    @property
    def baseline_runs(self) -> list[Run]:
        def find() -> list[str]:
            lines, partners = self._baseline_lines(), self._grouped.partners
            lines |= {second for second, first in partners.items() if first in lines}
            return [run.key for run in self.runs if self.line_key(run.key) in lines]

        keys = self._remember("baseline keys", (self._grouped.outline, self.baseline), find) if self.baseline else []
        return [self.catalog.by_key[key] for key in keys]

    def _baseline_lines(self) -> frozenset[str]:
        """A `validation` run stands for its `train` run here, as the two are one training."""

        def find() -> frozenset[str]:
            lines = (self.line_key(key) for key, is_marked in self.baseline.items() if is_marked)
            return frozenset(self._grouped.partners.get(line, line) for line in lines)

        return self._remember("baseline", (self._grouped.outline, self.baseline), find)

    def _line_marks(self) -> LineMarks:
        marks = self.colours, self.dashes, self.order
        return self._remember("marks", (self._grouped.outline, *marks), lambda: LineMarks(self.line_key, *marks))

    def _slot_key(self, line: str) -> str:
        return self._grouped.first_run_keys.get(line, line)

    def line_key(self, key: str) -> str:
        """Returns the key of the line that draws this run."""
        return self._grouped.line_keys.get(key, key)

    def group_of(self, key: str) -> str:
        return self._group_names.get(self.line_key(key), "")

    def line_name(self, line: str) -> str:
        """Returns a group's name for a chart. Only an alias may hold math, as other names come from logs."""
        name = self._group_names.get(line, "")
        return name if GROUP_PREFIX + name == line else formatted(name)

    def with_groups(self, keys: Iterable[str]) -> list[str]:
        """Returns the keys of these runs, and of all runs in the same groups."""
        lines = set(map(self.line_key, keys))
        return [run.key for run in self.runs if self.line_key(run.key) in lines]

    def is_ticked(self, key: str) -> bool:
        return self.ticked.get(key, not self._is_limited or key not in self._grouped.held_back)

    def _shown_inputs(self) -> tuple[object, ...]:
        return self.listing, self._grouped, self.ticked, *self._looks()

    def _looks(self) -> tuple[object, ...]:
        return self._grouped.outline, self.slots, self.group_slots, self._line_marks(), self.aliases, self.baseline

    @property
    def shown(self) -> list[ShownRun]:
        return self._remember("shown", self._shown_inputs(), self._shown_runs)

    def _shown_runs(self) -> list[ShownRun]:
        looks = self._looks()
        entries: dict[str, ShownRun] = self._remember("entries", looks, dict)
        ticked, held_back = self.ticked, self._grouped.held_back if self._is_limited else frozenset()
        shown = []
        for run in paced([run for run in self.listed if ticked.get(run.key, run.key not in held_back)]):
            entry = entries.get(run.key)
            if entry is None or entry.run is not run:
                label = formatted(self.aliases.get(run.key, "")) or self.label(run)
                place = self._line_marks().places.get(self.line_key(run.key), 0)
                entry = ShownRun(run, self.slot(run.key), label, place=place)
            shown.append(entry)
        # Entries are used again only while their runs are shown, or they would keep old versions of runs in memory.
        self._remembered["entries"] = looks, {entry.run.key: entry for entry in shown}
        return shown

    @property
    def drawn(self) -> list[ShownRun]:
        """The shown runs, each followed by the runs that `add_hparams` made for it."""
        return self._remember("drawn", (self.shown,), self._drawn_runs) if self.hparam_runs else self.shown

    def _drawn_runs(self) -> list[ShownRun]:
        drawn = []
        for shown in paced(self.shown):
            drawn.append(shown)
            drawn += [shown._replace(run=run) for run in self.hparam_runs.get(shown.key, ())]
        return drawn

    @property
    def shown_groups(self) -> list[ShownGroup]:
        """With facets, a group spans all of them. `runs.shown_facets` splits it."""
        return self._remember("groups", (self.shown,), self._shown_groups) if self._grouped.grouping else []

    def _shown_groups(self) -> list[ShownGroup]:
        shown = {entry.run.key for entry in self.shown}
        lines = set(map(self.line_key, shown))
        groups = []
        for line, (name, all_members) in paced(self._grouped.groups.items()):
            if line in lines:
                members = tuple(member for member in all_members if (member.owner or member.run).key in shown)
                grouping, alias = self._grouped.grouping, self.line_name(line)
                place = self._line_marks().places.get(line, 0)
                groups.append(ShownGroup(Group(name, members), self._line_slot(line), grouping, alias, place))
        return groups

    @property
    def partial_groups(self) -> int:
        """The number of groups that are drawn from only some of their runs."""
        groups = self._grouped.groups
        return sum(len(shown.group.members) < len(groups[shown.key].members) for shown in self.shown_groups)

    @property
    def held_back(self) -> int:
        """The number of listed runs that are not shown only because there are too many runs."""

        def count_runs() -> int:
            by_default = self._grouped.held_back.difference(self.ticked) if self._is_limited else ()
            return sum([run.key in by_default for run in self.listed]) if by_default else 0

        return self._remember("held back", (self.listing, self._grouped, self.ticked), count_runs)


def _with_slots(slots: dict[str, int], keys: Iterable[str]) -> dict[str, int]:
    """Gives the lowest free slots to the keys that have none."""
    taken = set(slots.values())
    free = (slot for slot in count() if slot not in taken)
    added = {key: next(free) for key in paced(keys) if key not in slots}
    return slots | added if added else slots
