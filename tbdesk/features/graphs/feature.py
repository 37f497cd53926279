"""The graphs of TensorFlow, Keras and PyTorch models, and of debugger dumps."""

from tbdesk.feature_spec import Feature, PanelSpec, Topic, lazy_in

_lazy = lazy_in("tbdesk.features.graphs")

FEATURE = Feature(
    "graphs",
    panels=(
        PanelSpec(
            "graphs",
            "Graphs",
            _lazy("ui.panel:GraphsPanel"),
            _lazy("availability:has_graphs"),
            fits=_lazy("availability:fits"),
            topic=Topic.MODEL,
        ),
    ),
    plotter=_lazy("plot:GraphPlotter"),
)
