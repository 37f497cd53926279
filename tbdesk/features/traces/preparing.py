"""Runs on the loader's thread, before the window gets a snapshot that has traces."""

from importlib import import_module

from tbdesk.model.snapshot import Snapshot

_CHART_MODULES = (
    "figures.board",
    "figures.device_charts",
    "ranks.board",
    "ranks.overlays",
    "ranks.reading",
    "ranks.report",
)


def prepare(snapshot: Snapshot) -> None:
    """Imports the code behind the panels, which would otherwise stall the window while it builds them."""
    for name in _CHART_MODULES:
        import_module(f"tbdesk.features.traces.{name}")
