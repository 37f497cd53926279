"""Histograms, images, text, audio, PR curves and tensors."""

from functools import partial

from tbdesk.feature_spec import Feature, OptionsSpec, PanelSpec, Topic, lazy_in

_lazy = lazy_in("tbdesk.features.media")


def _panel(name: str, title: str, widget: str, topic: Topic = Topic.MEDIA) -> PanelSpec:
    has_data = partial(_lazy("availability:has_data"), name)
    return PanelSpec(name, title, _lazy(widget), has_data, fits=partial(_lazy("availability:fits"), name), topic=topic)


FEATURE = Feature(
    "media",
    panels=(
        _panel("histograms", "Histograms", "ui.grids:HistogramsPanel", Topic.MODEL),
        _panel("images", "Images", "ui.images:ImagesPanel"),
        _panel("text", "Text", "ui.text:TextPanel"),
        _panel("audio", "Audio", "ui.audio:AudioPanel"),
        _panel("pr-curves", "PR curves", "ui.grids:PrCurvesPanel"),
        _panel("tensors", "Tensors", "ui.tensors:TensorsPanel"),
    ),
    plotter=_lazy("plot:MediaPlotter"),
    options=OptionsSpec("media", _lazy("options:MediaOptions")),
)
