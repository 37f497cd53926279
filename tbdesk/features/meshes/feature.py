"""Meshes and point clouds."""

from tbdesk.feature_spec import Feature, OptionsSpec, PanelSpec, Topic, lazy_in

_lazy = lazy_in("tbdesk.features.meshes")

FEATURE = Feature(
    "meshes",
    panels=(
        PanelSpec(
            "meshes",
            "Meshes",
            _lazy("ui.panel:MeshesPanel"),
            _lazy("availability:has_data"),
            _lazy("availability:fits"),
            topic=Topic.MEDIA,
        ),
    ),
    plotter=_lazy("plot:MeshPlotter"),
    options=OptionsSpec("meshes", _lazy("options:MeshOptions")),
)
