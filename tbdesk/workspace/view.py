"""All that the user has chosen, as plain data: what undo goes back to, and what a workspace stores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from tbdesk.model.load_rules import LoadRules
from tbdesk.workspace.charts import PanelView
from tbdesk.workspace.runs import RunsView
from tbdesk.workspace.settings import WindowLayout
from tbdesk.workspace.unknown_keys import UnknownKeys

T = TypeVar("T")


@dataclass(frozen=True)
class View:
    """The names of these fields, and of their fields, are the keys of a workspace file. The last two are exceptions."""

    scope: LoadRules = field(default_factory=LoadRules)
    runs: RunsView = field(default_factory=RunsView)
    tags: str = ""
    """The tag filter, which all panels of runs share."""
    step: int | None = field(default=None, compare=False)
    """The step cursor, or None for the latest step. Moving it is not a step to undo."""
    panels: dict[str, PanelView] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    """The features' options by their keys, without those that have their default value."""
    unknown: UnknownKeys = field(default=(), compare=False)
    """What the file held that this version, with these features, does not know. It is written back."""

    def option(self, key: str, option_type: type[T]) -> T:
        value: T = self.options.get(key, option_type())
        return value


@dataclass(frozen=True)
class Workspace:
    sources: tuple[str, ...] = ()
    """Absolute, as the keys in the view are."""
    view: View = field(default_factory=View)
    docks: WindowLayout | None = None
    front: str = ""
    """The name of the panel that is in front."""
    is_own: bool = False
    """It is the view that the first source is remembered with, and not a file's or another source's."""
