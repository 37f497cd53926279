"""TensorFlow debugger dumps."""

from tbdesk.feature_spec import (
    CommandSpec,
    Feature,
    InfoSpec,
    Lazy,
    OptionsSpec,
    PanelSpec,
    ReportSpec,
    Topic,
    having,
    lazy_in,
)

_lazy = lazy_in("tbdesk.features.debugger")


FEATURE = Feature(
    "debugger",
    readers=(_lazy("reader:DumpReader"),),
    panels=(
        PanelSpec(
            "debugger",
            "Debugger",
            _lazy("ui.panel:DebuggerPanel"),
            having("debugger", _lazy("availability:has_dumps")),
            topic=Topic.MODEL,
        ),
    ),
    commands=(
        CommandSpec(
            "debug", "find the first NaN or infinity in a debugger dump, and its source line", _lazy("command:run")
        ),
    ),
    plotter=_lazy("plot:DumpPlotter"),
    info=InfoSpec("debugger", ("debug",), _lazy("info:as_json"), _lazy("info:as_text")),
    options=OptionsSpec("tensors_by_time", Lazy("builtins", "bool")),
    prepare=having("debugger", _lazy("availability:prepare")),
    report=ReportSpec(_lazy("report_parts:report_parts"), having("debugger", _lazy("availability:has_dumps"))),
)
