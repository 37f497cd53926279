"""Which runs are shown, and in which colours."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from tbdesk.expressions.filtering import matcher
from tbdesk.model.colours import BASELINE_SLOT, custom_colour_slot, with_next_dash
from tbdesk.model.formulas import Formula
from tbdesk.model.groups import Group
from tbdesk.model.math_text import formatted
from tbdesk.model.pacing import paced
from tbdesk.model.patterns import SlowPatternError
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig
from tbdesk.runs.arrangement import ListedRuns, RunArrangement
from tbdesk.runs.facets import Facet
from tbdesk.runs.grouped import GROUP_PREFIX
from tbdesk.runs.line_marks import LineMarks
from tbdesk.workspace.runs import Faceting, Grouping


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


def listed_by_name(selection: "RunSelection", runs: list[Run]) -> ListedRuns:
    if not selection.filter.strip():
        return ListedRuns(runs)
    matches = matcher(selection.filter)
    return ListedRuns([run for run in paced(runs) if matches(run.label) or matches(selection.label(run))])


class RunSelection(RunArrangement):
    """The user's choices about runs, and the lines that follow from them."""

    def __init__(self, lister: Callable[["RunSelection", list[Run]], ListedRuns] = listed_by_name) -> None:
        """`lister` filters and sorts the runs that are not hidden."""
        self._lister = lister
        super().__init__()

    def _filtered_and_sorted(self, runs: list[Run]) -> ListedRuns:
        return self._lister(self, runs)

    # The choices that depend on which runs there are.

    def bring_into_list(self, key: str) -> bool:
        """Unhides a run. Returns whether the filter and the limit on the best runs had to be cleared too."""
        self.mark("hidden", [key], False)
        self.refresh()
        if any(run.key == key for run in self.listed):
            return False
        self.change_table(best=0)
        self.set_filter("")
        return True

    def mark(self, what: str, keys: Iterable[str], value: str | int) -> None:
        """`what` is a field of RunsView, such as hidden or aliases. An empty value removes the mark."""
        marks = getattr(self, what) | dict.fromkeys(self.run_configs.keys() & keys, value)
        setattr(self, what, {key: mark for key, mark in marks.items() if mark})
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

    # What follows from the choices.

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
