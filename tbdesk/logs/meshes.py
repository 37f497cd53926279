"""The method of `Logs` for meshes and point clouds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tbdesk.features.media.export import Pattern, chosen_tracks
from tbdesk.logs.loaded import LoadedLogs
from tbdesk.model.run import Kind

if TYPE_CHECKING:
    import pandas as pd


class MeshMethods(LoadedLogs):
    def meshes(self, *, runs: Pattern = None, tags: Pattern = None) -> pd.DataFrame:
        """A row for each mesh or point cloud, with its vertices, faces and colours as arrays."""
        from tbdesk.features.meshes.frames import meshes_frame

        return meshes_frame(chosen_tracks(self._snapshot.runs, Kind.MESH, runs, tags), self._media_problems)
