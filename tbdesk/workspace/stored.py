"""Small versioned JSON files."""

import json
import os
from typing import Any

from tbdesk.model.problem import reason
from tbdesk.storage.output import replacing

_LARGEST_FILE = 16 << 20


class Unusable(Exception):
    """The file is damaged, or from a later tbdesk. It must be left as it is."""


def read_stored(path: str, version: int) -> dict[str, Any]:
    """Without its version. Empty if there is no such file."""
    try:
        with open(path, "rb") as file:
            stored = json.loads(file.read(_LARGEST_FILE))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise Unusable(f"{path} cannot be read: {reason(error)}") from None
    if not isinstance(stored, dict) or stored.pop("version", None) != version:
        raise Unusable(f"{path} is not of version {version}")
    return stored


def write_stored(path: str, version: int, stored: dict[str, Any]) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with replacing(path) as file:
        file.write(json.dumps({"version": version, **stored}, indent=2).encode() + b"\n")
