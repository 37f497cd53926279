"""The context that a feature's command receives."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from tbdesk.formats.interface import Reader
from tbdesk.loading.timing import Timing


class CommandContext(Protocol):
    @property
    def readers(self) -> Sequence[Reader]: ...

    @property
    def option_types(self) -> Mapping[str, type]:
        """The types of the features' options, by their keys in a workspace."""

    @property
    def timing(self) -> Timing: ...

    def start_window_system(self) -> None:
        """Call this before saving a picture if a window will open afterwards. A process has only one Qt application."""

    def open_window(self, paths: list[str], options: Mapping[str, object]) -> int:
        """Returns the exit status. `options` replace the remembered options that have the same keys."""
