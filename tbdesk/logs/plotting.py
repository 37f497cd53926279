"""`Logs.plot`, and the figure that it returns."""

from __future__ import annotations

import os
import struct
from typing import TYPE_CHECKING, Any

from tbdesk.logs.loaded import LoadedLogs
from tbdesk.logs.sources import LogsVersion

if TYPE_CHECKING:
    from tbdesk.logs.keywords import KeywordParser

_SMALLEST_SHOWN_WIDTH = 640
"""A figure for a paper's column is too small to read at its true size."""


class Plot:
    """A figure from `Logs.plot`. It shows itself in a notebook."""

    def __init__(self, version: LogsVersion, parser: KeywordParser, words: list[str], png: bytes) -> None:
        self._version = version
        self._parser = parser
        self._words = words
        self._png = png

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a PNG, SVG or PDF file, as the name's ending says."""
        from tbdesk.charts.picture import SUFFIXES
        from tbdesk.logs.drawing_process import draw
        from tbdesk.storage.output import replacing
        from tbdesk.tables.files import suffix_of

        name = os.path.expanduser(path)
        suffix = suffix_of(name)
        if suffix not in SUFFIXES:
            raise ValueError(f"the picture's name must end in {', '.join(SUFFIXES)}, but it is {name!r}")
        data = self._png if suffix == ".png" else draw(self._version, self._parser, self._words, suffix).data
        with replacing(name) as file:
            file.write(data)

    @property
    def _pixels(self) -> tuple[int, int]:
        width, height = struct.unpack_from(">II", self._png, self._png.index(b"IHDR") + 4)
        return width, height

    def _repr_png_(self) -> bytes:
        return self._png

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, bytes], dict[str, dict[str, int]]]:
        """Adds the width to show. A PNG has more pixels than the screen needs, so that it stays sharp."""
        (pixels_per_metre,) = struct.unpack_from(">I", self._png, self._png.index(b"pHYs") + 4)
        width = self._pixels[0]
        true_width = round(width / pixels_per_metre / 0.0254 * 96)
        return {"image/png": self._png}, {"image/png": {"width": min(width, max(true_width, _SMALLEST_SHOWN_WIDTH))}}

    def __repr__(self) -> str:
        width, height = self._pixels
        return f"<Plot: {width} x {height} pixels>"


class PlotMethods(LoadedLogs):
    def plot(self, **options: Any) -> Plot:
        """The picture of `tbdesk plot`, as a figure that shows itself in a notebook and has `save(path)`.

        Each flag is an argument: `--log-y` is `log_y=True`. A flag that may be repeated takes a list, or a dict if it
        is like NAME=VALUE. For example:

            logs.plot(tags="return", group_by_hparam="algo", facet_by="env", band="ci95", size=(6.5, 3))

        `tbdesk plot --help` explains all of them. A wrong one raises TypeError or ValueError.
        """
        from tbdesk.logs.drawing import plot_command, plot_parser, refuse_other_arguments
        from tbdesk.logs.drawing_process import draw

        refuse_other_arguments(options)
        parser = plot_parser()
        words = parser.words_for(options)
        plot_command(words)  # Refuses what is wrong before a process is started.
        if self.problems and not any(source.datasets for source in self._snapshot.sources):
            raise ValueError(f"there is nothing to draw: {self.problems[0]}")
        drawn = draw(self._version, parser, words, ".png")
        parser.warn_caller(drawn.warnings)
        return Plot(self._version, parser, words, drawn.data)
