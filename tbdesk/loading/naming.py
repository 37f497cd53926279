"""Names for opened paths and for what is found below them."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from tbdesk.model.text import encodable

_SHORT_ID_LENGTH = 8


def shortest_endings(paths: Sequence[str]) -> list[str]:
    """Returns each path's shortest ending that no other path has. The paths must be absolute and distinct."""
    parts = [encodable(path).replace(os.sep, "/").rstrip("/").split("/") for path in paths]
    names: dict[int, str] = {}
    length = 0
    while len(names) < len(paths):
        length += 1
        endings = ["/".join(path[-length:]) or "/" for path in parts]
        counts = Counter(endings)
        for index, ending in enumerate(endings):
            if counts[ending] == 1 or length >= len(parts[index]):
                names.setdefault(index, ending)
    return [names[index] for index in range(len(paths))]


def dataset_name(folder: str, prefix: str | None) -> str:
    """Returns the name that TensorBoard gives a run. `prefix` names its source if there are several sources."""
    name = encodable(folder)
    if prefix and name:
        return f"{prefix}/{name}"
    return prefix or name or "."


def with_known_names(names: Mapping[str, str], projects: Mapping[str, str]) -> dict[str, str]:
    """Takes each run's folder and the name that a tracker has for it, or "". Returns a path for each run with a name.

    The name replaces the folder's last word, which is the run's id. Runs that would be alike keep the id before the
    name, and only its start if that is enough. `projects` has the folders whose last word but one is replaced too.
    """
    taken = {folder for folder, name in names.items() if not name}
    waiting = {folder: name for folder, name in names.items() if name}
    paths: dict[str, str] = {}
    for id_length in (0, _SHORT_ID_LENGTH, None):
        offered = {
            folder: _path_with_name(folder, name, projects.get(folder, ""), id_length)
            for folder, name in waiting.items()
        }
        counts = Counter(offered.values())
        for folder, path in offered.items():
            if id_length is None or (counts[path] == 1 and path not in taken):
                paths[folder] = path
                taken.add(path)
                del waiting[folder]
    return paths


def _path_with_name(folder: str, name: str, project: str, id_length: int | None) -> str:
    parent, _, run_id = folder.rpartition("/")
    if parent and project:
        parent = f"{parent.rpartition('/')[0]}/{project.strip('/')}".lstrip("/")
    return "/".join(filter(None, (parent, run_id[:id_length], name)))
