"""Every panel of the window, in order. When a source is opened, the first panel that fits it comes to the front."""

from collections.abc import Callable
from typing import NamedTuple

from tbdesk.app.panels.problems import ProblemsPanel
from tbdesk.app.panels.sources import SourcesPanel
from tbdesk.app.workbench import Workbench
from tbdesk.feature_spec import Feature, PanelSpec, Topic
from tbdesk.features.registry import FEATURES
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.panels.panel import Panel


class PanelKind(NamedTuple):
    """A feature's PanelSpec with the sections that other features add to it, or one of the window's own panels."""

    name: str
    title: str
    make: Callable[[Workbench], Panel]
    has_data: Callable[[Snapshot], bool]
    fits: Callable[[Snapshot], bool] | None = None
    at_side: bool = False
    is_compact: bool = False
    """Whether the panel takes only the height that it asks for."""
    can_open_alone: bool = True
    """If False, the panel appears only as a tab beside another panel."""
    topic: Topic | None = None


def _kind_of(feature: Feature, spec: PanelSpec) -> PanelKind:
    sections = [section for other in FEATURES for section in other.sections if section.panel == spec.name]

    def make(workbench: Workbench) -> Panel:
        panel: Panel = spec.widget(workbench.contexts[feature.name])
        return panel

    def has_data(snapshot: Snapshot) -> bool:
        return spec.has_data(snapshot) or any(section.has_data(snapshot) for section in sections)

    def fits(snapshot: Snapshot) -> bool:
        conditions = [spec.fits or spec.has_data, *(section.fits for section in sections if section.fits)]
        return any(condition(snapshot) for condition in conditions)

    return PanelKind(spec.name, spec.title, make, has_data, fits, spec.at_side, topic=spec.topic)


def _feature_panels() -> list[PanelKind]:
    kinds: list[PanelKind] = []
    for feature in FEATURES:
        for spec in feature.panels:
            names = [kind.name for kind in kinds]
            kinds.insert(names.index(spec.before) if spec.before in names else len(kinds), _kind_of(feature, spec))
    return kinds


_SOURCES = PanelKind(
    "sources", "Sources", SourcesPanel, lambda snapshot: bool(snapshot.sources), at_side=True, is_compact=True
)
_PROBLEMS = PanelKind(
    "problems",
    "Problems",
    ProblemsPanel,
    lambda snapshot: bool(snapshot.problems or snapshot.notes),
    # Some panels fit only once all is read, and one bad file must not hide them.
    lambda snapshot: bool(snapshot.problems or snapshot.notes) and not snapshot.loading,
    can_open_alone=False,
)
OWN_PANELS = (_SOURCES, _PROBLEMS)
"""The panels that belong to no feature."""
PANELS = (_SOURCES, *_feature_panels(), _PROBLEMS)
PANELS_BY_TAB = tuple(sorted(PANELS, key=lambda kind: (not kind.at_side, [*Topic, None].index(kind.topic))))
"""The side panels, and then the others in the order of their tabs."""
