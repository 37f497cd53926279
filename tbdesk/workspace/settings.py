"""What tbdesk remembers between starts, as one versioned JSON file."""

import json
import os
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tbdesk.model.problem import reason
from tbdesk.storage.output import replacing

VERSION = 1
THEMES = ("system", "light", "dark")
_MOST_RECENT = 8
_LARGEST_FILE = 1 << 20


class Unusable(Exception):
    """The file is damaged, or from a later tbdesk. It must be left as it is."""


@dataclass(frozen=True)
class Settings:
    theme: str = "system"
    recent: tuple[str, ...] = ()
    unknown: dict[str, Any] = field(default_factory=dict)
    """Keys that a later tbdesk added. They are written back untouched."""

    def with_recent(self, paths: list[str]) -> Self:
        return replace(self, recent=tuple(dict.fromkeys([*paths, *self.recent]))[:_MOST_RECENT])


def read_settings(path: str) -> Settings:
    try:
        with open(path, "rb") as file:
            stored = json.loads(file.read(_LARGEST_FILE))
    except FileNotFoundError:
        return Settings()
    except (OSError, ValueError, RecursionError) as error:
        raise Unusable(f"{path} cannot be read: {reason(error)}") from None
    if not isinstance(stored, dict) or stored.pop("version", None) != VERSION:
        raise Unusable(f"{path} is not of version {VERSION}")
    theme, recent = str(stored.pop("theme", "system")).lower(), stored.pop("recent", [])
    if theme not in THEMES or not isinstance(recent, list) or not all(isinstance(item, str) for item in recent):
        raise Unusable(f"{path} has an invalid theme or list of recent sources")
    return Settings(theme, tuple(recent), stored)


def write_settings(settings: Settings, path: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    stored = {"version": VERSION, "theme": settings.theme, "recent": settings.recent, **settings.unknown}
    with replacing(path) as file:
        file.write(json.dumps(stored, indent=2).encode() + b"\n")
