"""The method of `Logs` for embeddings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tbdesk.features.embeddings.model import embeddings_in
from tbdesk.features.embeddings.options import ProjectionMethod, ProjectionSettings
from tbdesk.features.media.export import Pattern
from tbdesk.logs.loaded import LoadedLogs
from tbdesk.model.patterns import safe_pattern

if TYPE_CHECKING:
    import pandas as pd


class EmbeddingMethods(LoadedLogs):
    def embeddings(
        self,
        *,
        runs: Pattern = None,
        tags: Pattern = None,
        step: int | None = None,
        projection: str | None = None,
        dimensions: int = 2,
        perplexity: float = 30,
        seed: int = 0,
    ) -> pd.DataFrame:
        """A row for each point at each step, or only at `step`, with its vector and its metadata.

        A `projection`, "pca" or "tsne", adds the point's place in the panel as `x`, `y` and `z`. Raises ValueError.
        """
        from tbdesk.features.embeddings.frames import embeddings_frame

        in_runs, in_tags = safe_pattern(runs).search, safe_pattern(tags).search
        chosen = [found for found in embeddings_in(self._snapshot) if in_runs(found.run) and in_tags(found.tag)]
        settings = (
            ProjectionSettings(ProjectionMethod(projection), dimensions, perplexity, seed) if projection else None
        )
        return embeddings_frame(chosen, step, settings, self._media_problems)
