"""Charts of scalars."""

from tbdesk.feature_spec import Feature, OptionsSpec, PanelSpec, ReportSpec, Topic, lazy_in

_lazy = lazy_in("tbdesk.features.scalars")


FEATURE = Feature(
    "scalars",
    panels=(
        PanelSpec(
            "scalars",
            "Scalars",
            _lazy("ui.panel:ScalarsPanel"),
            lambda snapshot: any(run.points for run in snapshot.runs),
            topic=Topic.TRAINING,
        ),
    ),
    plotter=_lazy("plot:ScalarPlotter"),
    options=OptionsSpec("scalars", _lazy("options:ScalarsView")),
    report=ReportSpec(
        _lazy("report_parts:report_parts"), lambda snapshot: any(run.points for run in snapshot.runs), comes_first=True
    ),
)
