"""Charts of hyperparameters against results, and the results table."""

from tbdesk.feature_spec import CommandSpec, Feature, OptionsSpec, PanelSpec, ReportSpec, Topic, lazy_in

_lazy = lazy_in("tbdesk.features.sweeps")


FEATURE = Feature(
    "sweeps",
    panels=(
        PanelSpec(
            "hyperparameters",
            "Hyperparameters",
            _lazy("ui.panel:HyperparametersPanel"),
            _lazy("availability:has_sweep"),
            topic=Topic.TRAINING,
        ),
        PanelSpec(
            "results",
            "Results",
            _lazy("ui.table_panel:ResultsPanel"),
            _lazy("availability:has_results"),
            fits=lambda snapshot: False,
            topic=Topic.TRAINING,
        ),
    ),
    commands=(
        CommandSpec(
            "table", "write a results table as LaTeX, Markdown or CSV", _lazy("table.command:run"), yields_to_path=True
        ),
    ),
    plotter=_lazy("plot:SweepPlotter"),
    options=OptionsSpec("hyperparameters", _lazy("options:SweepOptions")),
    report=ReportSpec(_lazy("report_parts:report_parts"), lambda snapshot: bool(snapshot.runs)),
)
