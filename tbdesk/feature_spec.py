"""The record through which a feature gives its readers, panels, commands and options to the program.

Every start imports every feature's record. So a record only names its parts, and each is imported when first used.
"""

import sys
from collections.abc import Callable, Sequence
from enum import Enum
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from tbdesk.console.plotting import Plotter
    from tbdesk.formats.interface import Reader
    from tbdesk.model.snapshot import Snapshot


class Lazy:
    """A class or function that has not been imported yet. Calling this imports it and calls it."""

    def __init__(self, module: str, attribute: str) -> None:
        self.module = module
        self.attribute = attribute

    @property
    def is_imported(self) -> bool:
        return self.module in sys.modules

    def load(self) -> Any:
        return getattr(import_module(self.module), self.attribute)

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)


def lazy_in(package: str) -> Callable[[str], Lazy]:
    """Returns a function that makes a Lazy from "module:attribute", for a module of this package."""

    def lazy(name: str) -> Lazy:
        module, attribute = name.split(":")
        return Lazy(f"{package}.{module}", attribute)

    return lazy


Condition = Callable[["Snapshot"], bool]


class Topic(Enum):
    """Related panels. Their tabs are side by side, and a crowded window shows one topic's tabs at a time."""

    TRAINING = "Training"
    MODEL = "Model"
    MEDIA = "Media"
    PROFILES = "Profiles"
    CLUSTER = "Cluster"


class PanelSpec(NamedTuple):
    name: str
    """Layouts and workspaces store it, so it never changes."""
    title: str
    widget: Lazy
    """A Panel, made from a PanelContext when its data first arrives."""
    has_data: Condition
    fits: Condition | None = None
    """Whether it comes to the front for the source that was just opened. By default, whenever it has data."""
    at_side: bool = False
    before: str = ""
    """The name of a panel that it precedes. Otherwise panels are in the order of the registry."""
    topic: Topic | None = None
    """A panel without one has its tab after those of every topic."""


class SectionSpec(NamedTuple):
    """Charts that a feature adds to a panel of another feature."""

    panel: str
    source: Lazy
    """A SectionSource, made from the adding feature's PanelContext and the panel's name."""
    has_data: Condition
    fits: Condition | None = None
    """Whether the panel comes to the front for these charts. By default, never."""


class CommandSpec(NamedTuple):
    name: str
    purpose: str
    run: Lazy
    """Takes the arguments and a CommandContext, and returns the exit status."""
    yields_to_path: bool = False
    """With nothing after it, the name opens a path of that name, as it did in releases without the command."""


class InfoSpec(NamedTuple):
    """What a feature adds to `tbdesk info`. Both functions take the snapshot."""

    kind: str
    """The name of a DatasetKind. Without such a dataset nothing is imported, and each key gets an empty object."""
    json_keys: tuple[str, ...]
    as_json: Lazy
    """Returns a dict with these keys."""
    as_text: Lazy
    """Returns paragraphs, each a list of lines."""


class ReportSpec(NamedTuple):
    """What a feature adds to an HTML report."""

    parts: Lazy
    """Takes a ReportRequest, and yields ReportParts. See console/reporting.py."""
    has_data: Condition
    comes_first: bool = False
    """Otherwise the parts are in the order of the registry."""


class OptionsSpec(NamedTuple):
    key: str
    """The key under "view" in a workspace. It never changes."""
    type: Lazy
    """Usually a frozen dataclass. Called with no arguments, it gives the default. See workspace/options.py."""


class Feature(NamedTuple):
    name: str
    readers: tuple[Lazy, ...] = ()
    """Subclasses of Reader."""
    panels: tuple[PanelSpec, ...] = ()
    sections: tuple[SectionSpec, ...] = ()
    commands: tuple[CommandSpec, ...] = ()
    plotter: Lazy | None = None
    """A subclass of Plotter, which draws the feature's panels for `tbdesk plot`."""
    info: InfoSpec | None = None
    options: OptionsSpec | None = None
    prepare: Callable[["Snapshot"], object] | None = None
    """Fills caches that the panels are about to need. It never runs on the GUI thread."""
    report: ReportSpec | None = None


def readers_of(features: Sequence[Feature]) -> list["Reader"]:
    return [reader() for feature in features for reader in feature.readers]


def plotters_of(features: Sequence[Feature]) -> list["Plotter"]:
    return [feature.plotter() for feature in features if feature.plotter]


def option_types_of(features: Sequence[Feature]) -> dict[str, type]:
    return {feature.options.key: feature.options.type.load() for feature in features if feature.options}


def having(kind: str, function: Callable[["Snapshot"], Any]) -> Condition:
    """Calls `function` only if there is a dataset of this kind, so that it is not imported for other logs."""
    return lambda snapshot: snapshot.has(kind) and bool(function(snapshot))
