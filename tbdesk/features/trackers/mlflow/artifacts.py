"""Finds the images among the artifacts that lie below a database's folder."""

import os
from collections import deque
from urllib.parse import unquote

from tbdesk.features.trackers.following.names import is_image
from tbdesk.features.trackers.mlflow.runs import RunRecord
from tbdesk.model.pausing import Pausable
from tbdesk.storage import volumes
from tbdesk.storage.listing import Listing

MAX_FOLDERS_PER_RUN = 1000
_USUAL_ROOTS = ("mlruns", "mlartifacts")
_NOTHING = Listing([], [], [])


class ArtifactSearch:
    """Only names from listings become paths, and no link is followed. Its methods may raise OSError."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._subfolders: dict[tuple[str, ...], frozenset[str]] = {}

    def place_of(self, run: RunRecord) -> str:
        """Returns the path from the database's folder to the run's artifacts, ending in `/`, or "" if there are none.

        The stored path is that of the writer's machine, so each of its endings is tried.
        """
        words = unquote(run.artifact_uri).replace("\\", "/").rstrip("/").split("/")
        endings = [tuple(words[start:]) for start in range(len(words)) if run.id in words[start:]]
        usual = [(root, run.experiment_id, run.id, "artifacts") for root in _USUAL_ROOTS]
        found = next((place for place in (*endings, *usual) if self._exists(place)), None)
        return "/".join((*found, "")) if found else ""

    def _exists(self, words: tuple[str, ...]) -> bool:
        for depth, word in enumerate(words):
            above = words[:depth]
            if above not in self._subfolders:
                self._subfolders[above] = frozenset(self._list("/".join(above)).folders)
            if word not in self._subfolders[above]:
                return False
        return True

    def images_in(self, place: str) -> Pausable[tuple[list[str], bool]]:
        """Returns their paths below the place, and whether all of its folders were searched."""
        paths: list[str] = []
        pending = deque([""] if place else [])
        for _ in range(MAX_FOLDERS_PER_RUN):
            if not pending:
                break
            prefix = pending.popleft()
            listing = self._list(place + prefix)
            paths += [prefix + name for name in listing.files if is_image(name) and not name.startswith("._")]
            pending += [f"{prefix}{name}/" for name in listing.folders]
            yield
        return paths, not pending

    def _list(self, relative: str) -> Listing:
        try:
            return volumes.list_folder(os.path.join(self._folder, *filter(None, relative.split("/"))))
        except FileNotFoundError:
            return _NOTHING
