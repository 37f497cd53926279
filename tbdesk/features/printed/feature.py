"""Printed logs: their reader, and the Log panel. Their curves are those of ordinary runs."""

from tbdesk.feature_spec import Feature, InfoSpec, PanelSpec, ReportSpec, Topic, having, lazy_in

_lazy = lazy_in("tbdesk.features.printed")

FEATURE = Feature(
    "printed",
    readers=(_lazy("reader:PrintedReader"),),
    panels=(
        PanelSpec(
            "log",
            "Log",
            _lazy("ui.panel:LogPanel"),
            having("runs", _lazy("availability:has_printed_logs")),
            having("runs", _lazy("availability:has_only_logs")),
            topic=Topic.TRAINING,
        ),
    ),
    info=InfoSpec("runs", ("failures",), _lazy("info:as_json"), _lazy("info:as_text")),
    report=ReportSpec(
        _lazy("report_parts:report_parts"), having("runs", _lazy("availability:has_printed_logs")), comes_first=True
    ),
)
