"""All that the user has chosen, as plain data: what undo goes back to, and what a workspace stores."""

from dataclasses import dataclass, field

from tbdesk.features.jobs.options import JobOptions
from tbdesk.features.media.options import MediaOptions
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.features.scalars.options import ScalarsView
from tbdesk.features.sweeps.options import SweepOptions
from tbdesk.model.load_rules import LoadRules
from tbdesk.workspace.charts import PanelView
from tbdesk.workspace.runs import RunsView
from tbdesk.workspace.settings import WindowLayout


@dataclass(frozen=True)
class View:
    """The names of these fields, and of theirs, are the keys of a workspace's file."""

    scope: LoadRules = field(default_factory=LoadRules)
    runs: RunsView = field(default_factory=RunsView)
    tags: str = ""
    """The filter of tags, which all panels of runs share."""
    step: int | None = field(default=None, compare=False)
    """The cursor; None is the latest. Moving it is nothing to undo."""
    media: MediaOptions = field(default_factory=MediaOptions)
    scalars: ScalarsView = field(default_factory=ScalarsView)
    hyperparameters: SweepOptions = field(default_factory=SweepOptions)
    jobs: JobOptions = field(default_factory=JobOptions)
    profile: ProfileOptions = field(default_factory=ProfileOptions)
    tensors_by_time: bool = False
    panels: dict[str, PanelView] = field(default_factory=dict)
    trace: str = ""
    """The name of the chosen one."""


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
