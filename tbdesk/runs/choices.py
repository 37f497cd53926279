"""What the user has chosen about runs: the filter, the grouping, and the marks on single runs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from tbdesk.model.formulas import Formula
from tbdesk.runs.grouped import has_same_rule
from tbdesk.workspace.runs import PER_RUN_FIELDS, Grouping, RunsView

T = TypeVar("T")


class RunChoices:
    """Its dictionaries and lists are replaced and never modified. So a view or a copy costs nothing for each run."""

    def __init__(self) -> None:
        self._remembered: dict[str, tuple[tuple[object, ...], Any]] = {}
        self.restore(RunsView())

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

    def set_filter(self, text: str) -> None:
        self.filter = text
        self._note_change()

    def set_formulas(self, formulas: tuple[Formula, ...]) -> None:
        self.formulas = formulas
        self._note_change()

    def change_table(self, **changes: Any) -> None:
        self.table = replace(self.table, **changes)
        self._note_change()

    def _note_change(self) -> None:
        raise NotImplementedError

    def _remember(self, name: str, inputs: tuple[object, ...], compute: Callable[[], T]) -> T:
        """Returns the last result of this name if it was computed from the very same objects."""
        earlier = self._remembered.get(name)
        if earlier is None or any(old is not new for old, new in zip(earlier[0], inputs, strict=True)):
            earlier = self._remembered[name] = inputs, compute()
        result: T = earlier[1]
        return result
