"""Names for opened paths and for what is found below them."""

import os
from collections import Counter
from collections.abc import Sequence

from tbdesk.model.text import encodable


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
