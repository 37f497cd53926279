"""Every panel. Of those that fit what was just opened, the first comes to the front."""

from tbdesk.ui.panels.panel import PanelKind
from tbdesk.ui.panels.problems import ProblemsPanel
from tbdesk.ui.panels.runs import RunsPanel
from tbdesk.ui.panels.scalars import ScalarsPanel
from tbdesk.ui.panels.sources import SourcesPanel

PANELS = (
    PanelKind("sources", "Sources", SourcesPanel, lambda snapshot: bool(snapshot.sources), at_side=True, is_short=True),
    PanelKind("runs", "Runs", RunsPanel, lambda snapshot: bool(snapshot.runs), at_side=True),
    PanelKind("scalars", "Scalars", ScalarsPanel, lambda snapshot: any(run.points for run in snapshot.runs)),
    PanelKind("problems", "Problems", ProblemsPanel, lambda snapshot: bool(snapshot.problems), opens_by_itself=False),
)
