"""A folder of exported images or meshes: RUN/TAG/STEP-SAMPLE files, and an index with the logged names."""

import os
from contextlib import AbstractContextManager
from typing import BinaryIO

from tbdesk.model.media import MediaPoint
from tbdesk.runs.tracks import Track
from tbdesk.storage.output import replacing, safe_name
from tbdesk.storage.windows_paths import extended
from tbdesk.tables.files import csv_text


class SampleFiles:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._rows: list[str] = []
        self._folders: dict[tuple[str, ...], str] = {}
        self._used: set[str] = set()

    def new(
        self, run: str, track: Track, point: MediaPoint, number: int, suffix: str
    ) -> AbstractContextManager[BinaryIO]:
        name = f"{self._folder_for(run, track.name)}/{point.step:08}-{number}.{suffix}"
        path = os.path.join(self._folder, name)
        os.makedirs(extended(os.path.dirname(path)), exist_ok=True)
        self._rows.append(f"{name},{csv_text(run)},{csv_text(point.tag)},{point.step},{number},{point.wall_time}\n")
        return replacing(path)

    def write_index(self) -> int:
        """Returns the number of samples."""
        if self._rows:
            with replacing(os.path.join(self._folder, "index.csv")) as file:
                file.write("".join(["file,run,tag,step,sample,wall_time\n", *self._rows]).encode())
        return len(self._rows)

    def _folder_for(self, *names: str) -> str:
        """Folder names never differ only in case, because some file systems ignore case."""
        if names not in self._folders:
            parent = f"{self._folder_for(*names[:-1])}/" if len(names) > 1 else ""
            path = parent + (safe_name(names[-1]) or "_")
            self._folders[names] = path if path.casefold() not in self._used else f"{path}.{len(self._folders)}"
            self._used.add(self._folders[names].casefold())
        return self._folders[names]
