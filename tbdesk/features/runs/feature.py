"""Training runs: their readers, and the Runs panel. Scalars, sweeps and media show these runs."""

from tbdesk.feature_spec import Feature, InfoSpec, Lazy, PanelSpec, ReportSpec, having, lazy_in

_lazy = lazy_in("tbdesk.features.runs")


FEATURE = Feature(
    "runs",
    readers=(
        Lazy("tbdesk.formats.events.format", "EventsReader"),
        Lazy("tbdesk.formats.metrics.format", "MetricsReader"),
        Lazy("tbdesk.formats.parquet.format", "ParquetReader"),
        Lazy("tbdesk.formats.configs.format", "ConfigReader"),
    ),
    panels=(
        PanelSpec("runs", "Runs", _lazy("ui.panel:RunsPanel"), lambda snapshot: bool(snapshot.runs), at_side=True),
    ),
    info=InfoSpec("runs", ("runs",), _lazy("info:as_json"), _lazy("info:as_text")),
    prepare=having("runs", _lazy("preparing:prepare")),
    report=ReportSpec(_lazy("report_parts:report_parts"), lambda snapshot: bool(snapshot.runs), comes_first=True),
)
