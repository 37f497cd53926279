"""MindData profiles of input pipelines."""

from functools import partial

from tbdesk.feature_spec import (
    CommandSpec,
    Feature,
    InfoSpec,
    OptionsSpec,
    PanelSpec,
    ReportSpec,
    Topic,
    having,
    lazy_in,
)

_lazy = lazy_in("tbdesk.features.profiles")


def _panel(name: str, title: str, widget: str) -> PanelSpec:
    has_data = having("profiles", partial(_lazy("availability:has_data"), name))
    return PanelSpec(
        name,
        title,
        _lazy(widget),
        has_data,
        having("profiles", partial(_lazy("availability:fits"), name)),
        topic=Topic.PROFILES,
    )


FEATURE = Feature(
    "profiles",
    readers=(_lazy("reader:ProfileReader"),),
    panels=(
        _panel("device-queue", "Device queue", "ui.device_queue:DeviceQueuePanel"),
        _panel("cpu", "Utilization", "ui.utilization:UtilizationPanel"),
        _panel("pipeline", "Pipeline", "ui.pipeline:PipelinePanel"),
    ),
    commands=(CommandSpec("profile", "summarise a MindData profile and find its bottleneck", _lazy("command:run")),),
    plotter=_lazy("plot:ProfilePlotter"),
    info=InfoSpec("profiles", ("profiles",), _lazy("info:as_json"), _lazy("info:as_text")),
    options=OptionsSpec("profile", _lazy("options:ProfileOptions")),
    prepare=having("profiles", _lazy("availability:prepare")),
    report=ReportSpec(_lazy("report_parts:report_parts"), having("profiles", _lazy("availability:loaded_profiles"))),
)
