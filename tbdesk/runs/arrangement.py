"""Keeps the groups, the colours and the rows of the run table up to date with the choices and the data."""

import copy
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple, Self

from tbdesk.model.groups import Group
from tbdesk.model.pacing import paced
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.runs.catalog import MAX_SHOWN_BY_DEFAULT, RunCatalog
from tbdesk.runs.choices import RunChoices
from tbdesk.runs.derived.formulas import FormulaSnapshot
from tbdesk.runs.derived.summaries import computes_series
from tbdesk.runs.grouped import GroupedRuns
from tbdesk.workspace.runs import Grouping


class ListedRuns(NamedTuple):
    """The rows of the run table."""

    runs: list[Run]
    filter_error: str = ""
    """Why the filter is invalid, or "" if it is valid. An invalid filter hides no runs."""
    depends_on_points: bool = False
    """The rows or their order may change when a run grows."""


class RunArrangement(RunChoices):
    """The runs, grouped, coloured, filtered and sorted as the user chose."""

    def __init__(self) -> None:
        self.is_deferred = False
        """If set, a change leaves the selection stale. The owner refreshes a copy on another thread, and adopts it."""
        self.defers_series = False
        """Like `is_deferred`, for only the changes that make it necessary to compute whole series."""
        self._computed = FormulaSnapshot(Snapshot())
        self.catalog = RunCatalog(self._computed.snapshot)
        """Its runs have the formulas as tags."""
        self.listing = ListedRuns([])
        """It is the same object for as long as the table's rows and cells are the same."""
        self._grouped = GroupedRuns(self.catalog, Grouping())
        self._group_names: dict[str, str] = {}
        self._is_limited = True
        self._status_changes = 0
        self._listed_for: tuple[object, ...] = ()
        self._coloured_for: tuple[object, ...] = ()
        super().__init__()

    @property
    def all_runs(self) -> list[Run]:
        return self.catalog.all_runs

    @property
    def runs(self) -> list[Run]:
        """All runs except the folders that `add_hparams` makes, which belong to their parent runs."""
        return self.catalog.runs

    @property
    def listed(self) -> list[Run]:
        return self.listing.runs

    def line_key(self, key: str) -> str:
        """Returns the key of the line that draws this run."""
        return self._grouped.line_keys.get(key, key)

    def note_new_statuses(self) -> None:
        """A run's status can change with time alone, and the rows may depend on it."""
        self._status_changes += 1
        self._note_change()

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

    def copy(self) -> Self:
        """Returns a selection that another thread may use."""
        duplicate = copy.copy(self)
        duplicate._remembered = dict(self._remembered)
        return duplicate

    def adopt(self, started: Self, refreshed: Self) -> None:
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
        self.listing = self._filtered_and_sorted([run for run in self.runs if run.key not in self.hidden])
        # Someone who searches for a run wants to see it, however old it is.
        is_search = bool(self.filter.strip() or self.table.best)
        self._is_limited = not is_search or len({self.line_key(run.key) for run in self.listed}) > MAX_SHOWN_BY_DEFAULT

    def _filtered_and_sorted(self, runs: list[Run]) -> ListedRuns:
        raise NotImplementedError

    def _group_name(self, group: Group) -> str:
        # Runs that are not grouped form a line across facets. The alias of their former group does not name it.
        marks = self.group_aliases if self._grouped.grouping else self.aliases
        if not marks:
            return group.name
        aliases = [marks.get(run.key, "") for run, owner in group.members if not owner]
        alias = max(set(aliases), key=aliases.count, default="")
        return alias if alias and 2 * aliases.count(alias) > len(aliases) else group.name


def _with_slots(slots: dict[str, int], keys: Iterable[str]) -> dict[str, int]:
    """Gives the lowest free slots to the keys that have none."""
    taken = set(slots.values())
    free = (slot for slot in count() if slot not in taken)
    added = {key: next(free) for key in paced(keys) if key not in slots}
    return slots | added if added else slots
