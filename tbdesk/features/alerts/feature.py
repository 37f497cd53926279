"""Alerts about runs: the Alerts panel, and `tbdesk watch`."""

from tbdesk.feature_spec import CommandSpec, Feature, OptionsSpec, PanelSpec, ReportSpec, lazy_in

_lazy = lazy_in("tbdesk.features.alerts")

FEATURE = Feature(
    "alerts",
    panels=(
        PanelSpec(
            "alerts",
            "Alerts",
            _lazy("ui.panel:AlertsPanel"),
            lambda snapshot: any(run.points for run in snapshot.runs),
            fits=lambda snapshot: False,
        ),
    ),
    commands=(
        CommandSpec("watch", "follow runs, and report what goes wrong", _lazy("command:run"), yields_to_path=True),
    ),
    options=OptionsSpec("alerts", _lazy("options:AlertOptions")),
    report=ReportSpec(
        _lazy("report_parts:report_parts"), lambda snapshot: any(run.points for run in snapshot.runs), comes_first=True
    ),
)
