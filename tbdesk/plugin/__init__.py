"""What another package needs to add a reader of runs, or a panel. See docs/plugins.md.

The names in `__all__` are kept for ever. The modules of this package are private.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

    from tbdesk.logs import Logs

__all__ = ["INTERFACE_VERSION", "Plugin", "RunCollector", "RunPanel", "RunReader"]

INTERFACE_VERSION = 1
"""The latest version of this interface. Plugins that were written for an earlier one keep working."""


class RunCollector(Protocol):
    """Takes what a reader finds in one file. `run` is needed only if the file holds several runs."""

    def add_scalar(self, tag: str, value: float, step: int, *, wall_time: float | None = None, run: str = "") -> None:
        """`wall_time` is in seconds since 1970."""

    def add_hparams(self, hparams: Mapping[str, object], *, run: str = "") -> None:
        """Adds to the run's hyperparameters. Nested dicts give names with dots."""

    def add_problem(self, message: str, *, line: int | None = None, offset: int | None = None) -> None:
        """Reports a damaged part of the file. Lines count from 1, and offsets count bytes from 0."""


@dataclass(frozen=True, kw_only=True)
class RunReader:
    """Several threads may call both functions at once."""

    recognises: Callable[[str, bytes], bool]
    """Takes the name of a file that no built-in reader has taken, and its first bytes."""
    read: Callable[[bytes, RunCollector], None]
    """Takes all the bytes of the file. It is called again, with an empty collector, whenever the file has changed."""


@dataclass(frozen=True, kw_only=True)
class RunPanel:
    """Only the GUI thread calls both functions."""

    title: str
    make: Callable[[], QWidget]
    """Builds the widget, when the user first looks at the panel."""
    update: Callable[[Any, Logs], None]
    """Takes the widget from `make`, and the runs that are shown. It is called again whenever those have changed."""


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """What an entry point in the group `tbdesk.features` refers to."""

    interface_version: int
    """The version that the plugin was written for. Give the number itself, not INTERFACE_VERSION."""
    reader: RunReader | None = None
    panel: RunPanel | None = None
