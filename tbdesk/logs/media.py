"""The methods of `Logs` for histograms, text and images."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from tbdesk.features.media.export import Chosen, Pattern, chosen_tracks
from tbdesk.logs.loaded import LoadedLogs
from tbdesk.model.problem import Problem
from tbdesk.model.run import Kind

if TYPE_CHECKING:
    import pandas as pd


class MediaMethods(LoadedLogs):
    def histograms(self, *, runs: Pattern = None, tags: Pattern = None) -> pd.DataFrame:
        """A row for each bucket, as it was logged."""
        from tbdesk.features.media.frames import histograms_frame

        return self._media_frame(histograms_frame, Kind.HISTOGRAM, runs, tags)

    def text(self, *, runs: Pattern = None, tags: Pattern = None) -> pd.DataFrame:
        """A row for each text, or for each cell of a table of texts."""
        from tbdesk.features.media.frames import text_frame

        return self._media_frame(text_frame, Kind.TEXT, runs, tags)

    def images(self, *, runs: Pattern = None, tags: Pattern = None) -> pd.DataFrame:
        """A row for each image, with the bytes of its file."""
        from tbdesk.features.media.frames import images_frame

        return self._media_frame(images_frame, Kind.IMAGE, runs, tags)

    def _media_frame(
        self, make: Callable[[Chosen, list[Problem]], pd.DataFrame], kind: Kind, runs: Pattern, tags: Pattern
    ) -> pd.DataFrame:
        return make(chosen_tracks(self._snapshot.runs, kind, runs, tags), self._media_problems)
