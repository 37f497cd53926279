"""A heat map of a family of tags."""

from tbdesk.feature_spec import Feature, OptionsSpec, PanelSpec, ReportSpec, Topic, having, lazy_in

_lazy = lazy_in("tbdesk.features.layers")


FEATURE = Feature(
    "layers",
    panels=(
        PanelSpec(
            "layers",
            "Layers",
            _lazy("ui.panel:LayersPanel"),
            having("runs", _lazy("families:has_family")),
            fits=lambda snapshot: False,
            topic=Topic.MODEL,
        ),
    ),
    plotter=_lazy("plot:LayersPlotter"),
    options=OptionsSpec("layers", _lazy("options:LayersOptions")),
    report=ReportSpec(_lazy("report_parts:report_parts"), having("runs", _lazy("families:has_family"))),
)
