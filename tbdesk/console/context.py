"""What a feature's command is given."""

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
        """Call this before saving a picture if a window is opened afterwards, as a process has one Qt application."""

    def open_window(self, paths: list[str], options: Mapping[str, object]) -> int:
        """Returns the exit status. `options` take the place of the remembered ones that have the same keys."""
