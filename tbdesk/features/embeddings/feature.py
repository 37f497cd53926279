"""The embedding projector's data, and files of vectors."""

from tbdesk.feature_spec import Feature, InfoSpec, OptionsSpec, PanelSpec, Topic, having, lazy_in

_lazy = lazy_in("tbdesk.features.embeddings")


FEATURE = Feature(
    "embeddings",
    readers=(_lazy("reader:ProjectorReader"), _lazy("reader:VectorFileReader")),
    panels=(
        PanelSpec(
            "embeddings",
            "Embeddings",
            _lazy("ui.panel:EmbeddingsPanel"),
            having("embeddings", _lazy("model:has_embeddings")),
            fits=having("embeddings", _lazy("model:is_mainly_embeddings")),
            topic=Topic.MODEL,
        ),
    ),
    plotter=_lazy("plot:EmbeddingsPlotter"),
    info=InfoSpec("embeddings", ("embeddings",), _lazy("info:as_json"), _lazy("info:as_text")),
    options=OptionsSpec("embeddings", _lazy("options:EmbeddingOptions")),
)
