"""Which runs are shown, and in which colours."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from tbdesk.model.run import Run
from tbdesk.model.snapshot import Snapshot
from tbdesk.workspace.filtering import matcher

SHOWN_AT_FIRST = 50


class ShownRun(NamedTuple):
    run: Run
    slot: int
    """Picks its colour and dashes."""


class RunSelection:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.listed: list[Run] = []
        """The runs that match the filter."""
        self.filter = ""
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
        self._held_back = (self._held_back & keys) - {run.key for run in arrivals}
        self._held_back.update(run.key for run in newest_first[SHOWN_AT_FIRST:])
        self._settled_sources = {source.path for source in snapshot.sources if not (source.loading or source.cancelled)}
        self.set_filter(self.filter)

    def set_filter(self, text: str) -> None:
        self.filter, matches = text, matcher(text)
        self.listed = [run for run in self.runs if matches(run.label)]
        # Someone who searches for a run wants to see it, however old it is.
        self._thinning = not text.strip() or len(self.listed) > SHOWN_AT_FIRST

    def slot(self, key: str) -> int:
        return self._slots[key]

    def is_ticked(self, key: str) -> bool:
        return self._chosen.get(key, not self._thinning or key not in self._held_back)

    @property
    def shown(self) -> list[ShownRun]:
        return [ShownRun(run, self._slots[run.key]) for run in self.listed if self.is_ticked(run.key)]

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
