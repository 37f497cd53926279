"""A heat map of a family of tags."""

from tbdesk.feature_spec import Feature, Lazy, OptionsSpec, PanelSpec, ReportSpec, Topic, having, lazy_in

_lazy = lazy_in("tbdesk.features.layers")
_has_family = having("runs", Lazy("tbdesk.runs.families", "has_family"))


FEATURE = Feature(
    "layers",
    panels=(
        PanelSpec(
            "layers",
            "Layers",
            _lazy("ui.panel:LayersPanel"),
            _has_family,
            fits=lambda snapshot: False,
            topic=Topic.MODEL,
        ),
    ),
    plotter=_lazy("plot:LayersPlotter"),
    options=OptionsSpec("layers", _lazy("options:LayersOptions")),
    report=ReportSpec(_lazy("report_parts:report_parts"), _has_family),
)
