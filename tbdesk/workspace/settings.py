"""What tbdesk remembers between starts, as one versioned JSON file."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from tbdesk.workspace.stored import Unusable, read_stored, write_stored

VERSION = 1
THEMES = ("system", "light", "dark")
_MOST_RECENT = 8


@dataclass(frozen=True)
class Settings:
    theme: str = "system"
    recent: tuple[str, ...] = ()
    unknown: dict[str, Any] = field(default_factory=dict)
    """Keys that a later tbdesk added. They are written back untouched."""

    def with_recent(self, paths: list[str]) -> Self:
        return replace(self, recent=tuple(dict.fromkeys([*paths, *self.recent]))[:_MOST_RECENT])


def read_settings(path: str) -> Settings:
    stored = read_stored(path, VERSION)
    theme, recent = str(stored.pop("theme", "system")).lower(), stored.pop("recent", [])
    if theme not in THEMES or not isinstance(recent, list) or not all(isinstance(item, str) for item in recent):
        raise Unusable(f"{path} has an invalid theme or list of recent sources")
    return Settings(theme, tuple(recent), stored)


def write_settings(settings: Settings, path: str) -> None:
    write_stored(path, VERSION, {"theme": settings.theme, "recent": settings.recent, **settings.unknown})
