"""What the user has chosen about runs, as plain data."""

import re
from dataclasses import dataclass, field

from tbdesk.model.groups import Band, Centre
from tbdesk.model.metrics import Metric

BY_RUN = ("ticked", "hidden", "aliases", "notes", "colours", "group_aliases", "slots", "group_slots")
"""The fields of a RunsView that go by a run's key."""


@dataclass(frozen=True)
class Grouping:
    """At most one of the first three is set."""

    pattern: str = ""
    keys: tuple[str, ...] = ()
    all_but_seed: bool = False
    centre: Centre = Centre.MEAN
    band: Band = Band.STD

    def __post_init__(self) -> None:
        try:
            re.compile(self.pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"the pattern is no regular expression: {error}") from None

    def __bool__(self) -> bool:
        return bool(self.pattern or self.keys or self.all_but_seed)


@dataclass(frozen=True)
class TableView:
    metrics: tuple[Metric, ...] = ()
    sort: str = ""
    """A column's id."""
    descending: bool = False
    differences_only: bool = False
    best: int = 0
    """If not 0, only so many of the first runs, or groups, are listed."""


@dataclass(frozen=True)
class RunsView:
    filter: str = ""
    table: TableView = TableView()
    grouping: Grouping = field(default_factory=Grouping)
    ticked: dict[str, bool] = field(default_factory=dict)
    hidden: dict[str, bool] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    colours: dict[str, str] = field(default_factory=dict)
    group_aliases: dict[str, str] = field(default_factory=dict)
    """A group has the one that most of its runs have. Its own name changes with the sources that are open."""
    slots: dict[str, int] = field(default_factory=dict, compare=False)
    """Each run's place in the palette, and below that of the group that it is first in. Nobody chose these."""
    group_slots: dict[str, int] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", colour) for colour in self.colours.values()):
            raise ValueError("a colour must be like #1a2b3c")
        if not all(0 <= slot < 10**6 for slot in (*self.slots.values(), *self.group_slots.values())):
            raise ValueError("a slot must be from 0 to 999999")
