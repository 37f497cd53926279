"""The logs of experiment trackers. They become ordinary runs."""

from tbdesk.feature_spec import Feature, ReportSpec, SectionSpec, having, lazy_in

_lazy = lazy_in("tbdesk.features.trackers")

FEATURE = Feature(
    "trackers",
    readers=(
        _lazy("wandb.reader:WandbReader"),
        _lazy("mlflow.reader:MlflowFolderReader"),
        _lazy("dvclive.reader:DvcliveReader"),
        _lazy("trackio.reader:TrackioInboxReader"),
        _lazy("databases.reader:TrackerDatabaseReader"),
    ),
    sections=(
        SectionSpec(
            "cpu", _lazy("ui.system_sections:SystemSections"), having("runs", _lazy("model:has_system_metrics"))
        ),
    ),
    plotter=_lazy("plot:SystemPlotter"),
    report=ReportSpec(_lazy("report_parts:report_parts"), having("runs", _lazy("model:has_system_metrics"))),
)
