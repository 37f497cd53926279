"""Charts of hyperparameters against results."""

from tbdesk.feature_spec import Feature, OptionsSpec, PanelSpec, lazy_in

_lazy = lazy_in("tbdesk.features.sweeps")


FEATURE = Feature(
    "sweeps",
    panels=(
        PanelSpec(
            "hyperparameters",
            "Hyperparameters",
            _lazy("ui.panel:HyperparametersPanel"),
            _lazy("availability:has_sweep"),
        ),
    ),
    plotter=_lazy("plot:SweepPlotter"),
    options=OptionsSpec("hyperparameters", _lazy("options:SweepOptions")),
)
