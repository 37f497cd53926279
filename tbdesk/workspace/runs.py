"""What the user has chosen about runs, as plain data."""

import re
from dataclasses import dataclass, field, replace
from typing import Self

from tbdesk.model.colours import DASH_NAMES
from tbdesk.model.formulas import Formula
from tbdesk.model.groups import Band, Centre, default_band
from tbdesk.model.metrics import Metric

PER_RUN_FIELDS = (
    "ticked",
    "hidden",
    "aliases",
    "notes",
    "colours",
    "dashes",
    "order",
    "group_aliases",
    "slots",
    "group_slots",
    "baseline",
)
"""The fields of a RunsView that map each run's key to a value."""


def _check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the pattern is not a valid regular expression: {error}") from None


@dataclass(frozen=True)
class Faceting:
    """Splits the runs by hyperparameters, or else by the part of their names that a pattern captures."""

    keys: tuple[str, ...] = ()
    pattern: str = ""

    def __post_init__(self) -> None:
        _check_pattern(self.pattern)

    def __bool__(self) -> bool:
        return bool(self.keys or self.pattern)


@dataclass(frozen=True)
class Grouping:
    """At most one of `pattern`, `keys` and `all_but_seed` is set. It is true if one is, whatever the facets are."""

    pattern: str = ""
    keys: tuple[str, ...] = ()
    all_but_seed: bool = False
    centre: Centre = Centre.MEAN
    band: Band = Band.STD
    ends_at_shortest: bool = False
    """A group's line ends where its first run ends."""
    facets: Faceting = field(default_factory=Faceting)

    def __post_init__(self) -> None:
        _check_pattern(self.pattern)

    def __bool__(self) -> bool:
        return bool(self.pattern or self.keys or self.all_but_seed)

    def with_centre(self, centre: Centre) -> Self:
        """The band follows the centre, unless the user chose another."""
        band = default_band(centre) if self.band is default_band(self.centre) else self.band
        return replace(self, centre=centre, band=band)


@dataclass(frozen=True)
class TableView:
    metrics: tuple[Metric, ...] = ()
    sort: str = ""
    """A column's id."""
    descending: bool = False
    differences_only: bool = False
    best: int = 0
    """Only this many of the first runs or groups are listed. 0 lists all of them."""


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
    """Stored per run, as a group's name depends on the open sources. A group takes the alias of most of its runs."""
    slots: dict[str, int] = field(default_factory=dict, compare=False)
    """Each run's place in the palette. Slots are assigned automatically, so comparisons ignore them."""
    group_slots: dict[str, int] = field(default_factory=dict, compare=False)
    """Each group's place in the palette, under the key of its first run."""
    baseline: dict[str, bool] = field(default_factory=dict)
    """The runs that were marked as the baseline. While runs are grouped, their whole groups are the baseline."""
    formulas: tuple[Formula, ...] = ()
    dashes: dict[str, str] = field(default_factory=dict)
    """One of DASH_NAMES. Like a colour, it applies to the run's whole group."""
    order: dict[str, int] = field(default_factory=dict)
    """Each line's place in legends, from 1. Lines with no place follow by name. A group takes its runs' first place."""

    def __post_init__(self) -> None:
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", colour) for colour in self.colours.values()):
            raise ValueError("a colour must be written like #1a2b3c")
        if not set(self.dashes.values()) <= set(DASH_NAMES):
            raise ValueError(f"a line's dashes must be one of {', '.join(DASH_NAMES)}")
        if min(self.order.values(), default=1) < 1:
            raise ValueError("a line's place in the order must be 1 or more")
        slots = [0, *self.slots.values(), *self.group_slots.values()]
        if min(slots) < 0 or max(slots) >= 10**6:
            raise ValueError("a colour slot must be from 0 to 999999")
