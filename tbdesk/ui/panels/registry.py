"""Every panel. Of those that fit what was just opened, the first comes to the front."""

from collections.abc import Callable

from tbdesk.figures.profile.panels import fitting_panel
from tbdesk.model.profile import Profile
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.panels.panel import Panel, PanelKind
from tbdesk.ui.panels.problems import ProblemsPanel
from tbdesk.ui.panels.profile.cpu import CpuPanel
from tbdesk.ui.panels.profile.device_queue import DeviceQueuePanel
from tbdesk.ui.panels.profile.pipeline import PipelinePanel
from tbdesk.ui.panels.runs import RunsPanel
from tbdesk.ui.panels.scalars import ScalarsPanel
from tbdesk.ui.panels.sources import SourcesPanel
from tbdesk.ui.workbench import Workbench


def _profile_kind(name: str, title: str, make: Callable[[Workbench], Panel]) -> PanelKind:
    def profiles(snapshot: Snapshot) -> list[Profile]:
        return [profile for profile in snapshot.settled().of(Profile) if profile.devices]

    def fits(snapshot: Snapshot) -> bool:
        return any(fitting_panel(profile.usual_device()) == name for profile in profiles(snapshot)[:1])

    return PanelKind(name, title, make, lambda snapshot: bool(profiles(snapshot)), fits=fits)


PANELS = (
    PanelKind("sources", "Sources", SourcesPanel, lambda snapshot: bool(snapshot.sources), at_side=True, is_short=True),
    PanelKind("runs", "Runs", RunsPanel, lambda snapshot: bool(snapshot.runs), at_side=True),
    PanelKind("scalars", "Scalars", ScalarsPanel, lambda snapshot: any(run.points for run in snapshot.runs)),
    _profile_kind("device-queue", "Device queue", DeviceQueuePanel),
    _profile_kind("cpu", "CPU", CpuPanel),
    _profile_kind("pipeline", "Pipeline", PipelinePanel),
    PanelKind("problems", "Problems", ProblemsPanel, lambda snapshot: bool(snapshot.problems), opens_by_itself=False),
)
