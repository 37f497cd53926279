"""The features that the commands run with."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from tbdesk.feature_spec import CommandSpec, Feature, lazy_in, option_types_of, readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.loading.timing import DEFAULT_TIMING, Timing

if TYPE_CHECKING:
    from tbdesk.formats.interface import Reader

_lazy = lazy_in("tbdesk.cli")


class Program:
    """Implements CommandContext for every command. The commands in this package also use `features`."""

    def __init__(self, features: Sequence[Feature] = FEATURES, timing: Timing = DEFAULT_TIMING) -> None:
        self.features = features
        self.timing = timing

    @cached_property
    def commands(self) -> dict[str, CommandSpec]:
        commands = (
            CommandSpec("demo", "open a demo, or write its logs", _lazy("demo:run")),
            CommandSpec("info", "list the contents of the logs, and any problems", _lazy("info:run")),
            CommandSpec("export", "write scalars as CSV, JSON or Parquet", _lazy("export:run")),
            CommandSpec("plot", "save charts as PNG, SVG or PDF", _lazy("plot:run")),
            CommandSpec("report", "write an HTML report that works offline", _lazy("report:run"), yields_to_path=True),
            *(command for feature in self.features for command in feature.commands),
            CommandSpec("bench", "measure how fast event files are read", _lazy("bench:run")),
        )
        return {command.name: command for command in commands}

    @cached_property
    def readers(self) -> list["Reader"]:
        return readers_of(self.features)

    @cached_property
    def option_types(self) -> dict[str, type]:
        return option_types_of(self.features)

    def start_window_system(self) -> None:
        from tbdesk.cli.window import start_window_system

        start_window_system()

    def open_window(self, paths: list[str], options: Mapping[str, object]) -> int:
        from tbdesk.cli.window import open_window

        return open_window(paths, options=options)
