"""Every feature of tbdesk. To add one, add the name of its folder here."""

from importlib import import_module

from tbdesk.feature_spec import Feature

# The order decides which reader is offered a file first, which format wins a tag, and the order of the panels.
_NAMES = (
    "runs",
    "trackers",
    "scalars",
    "sweeps",
    "layers",
    "media",
    "embeddings",
    "meshes",
    "graphs",
    "profiles",
    "jobs",
    "debugger",
    "traces",
    "printed",
    "alerts",
    "plugins",
)

FEATURES: tuple[Feature, ...] = tuple(import_module(f"tbdesk.features.{name}.feature").FEATURE for name in _NAMES)
