"""All of the user's choices, as plain data. Undo restores them, and a workspace stores them."""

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
    """Except for `options` and `unknown`, the field names here and in nested classes are keys in workspace files."""

    scope: LoadRules = field(default_factory=LoadRules)
    runs: RunsView = field(default_factory=RunsView)
    tags: str = ""
    """The tag filter, which all panels of runs share."""
    step: int | None = field(default=None, compare=False)
    """The step cursor, or None for the latest step. Moving it does not add an undo step."""
    panels: dict[str, PanelView] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    """The features' options by their keys, without those that have their default value."""
    unknown: UnknownKeys = field(default=(), compare=False)
    """The keys in the file that this version and its features do not know. They are written back on saving."""

    def option(self, key: str, option_type: type[T]) -> T:
        value: T = self.options.get(key, option_type())
        return value


@dataclass(frozen=True)
class Workspace:
    sources: tuple[str, ...] = ()
    """Absolute paths, like the keys in the view."""
    view: View = field(default_factory=View)
    docks: WindowLayout | None = None
    front: str = ""
    """The name of the panel that is in front."""
    is_own: bool = False
    """The view is the first source's autosaved view, and did not come from a workspace file or another source."""
    file: str = ""
    """The path of the `.tbdesk` file that is open, if there is one."""
    is_unsaved: bool = False
    """The user has made changes that are not in `file` yet."""
