"""What tbdesk remembers between starts, as one versioned JSON file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from tbdesk.storage.stored import StoredFileError, read_stored, update_stored

VERSION = 1
THEMES = ("system", "light", "dark")
_MOST_RECENT = 8


@dataclass(frozen=True)
class WindowLayout:
    """The first two are Qt's own records, in Base64."""

    geometry: str = ""
    docks: str = ""
    side_width: int | None = None
    closed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    theme: str = "system"
    recent: tuple[str, ...] = ()
    window: WindowLayout = WindowLayout()

    def with_recent(self, paths: list[str]) -> Self:
        return replace(self, recent=tuple(dict.fromkeys([*paths, *self.recent]))[:_MOST_RECENT])


def _are_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _layout(stored: Any) -> WindowLayout:
    """A damaged one is no loss worth keeping the other settings from being saved."""
    if not isinstance(stored, dict) or not _are_texts([stored.get("geometry"), stored.get("docks")]):
        return WindowLayout()
    width, closed = stored.get("side_width"), stored.get("closed")
    is_width = isinstance(width, int) and 0 < width < 10_000
    return WindowLayout(
        stored["geometry"],
        stored["docks"],
        width if is_width else None,
        tuple(closed or ()) if _are_texts(closed) else (),
    )


def _parsed(stored: dict[str, Any], path: str) -> Settings:
    theme, recent = str(stored.get("theme", "system")).lower(), stored.get("recent", [])
    if theme not in THEMES or not _are_texts(recent):
        raise StoredFileError(f"{path} has an invalid theme or list of recent sources")
    return Settings(theme, tuple(recent), _layout(stored.get("window")))


def read_settings(path: str) -> Settings:
    return _parsed(read_stored(path, VERSION), path)


def change_settings(path: str, change: Callable[[Settings], Settings]) -> None:
    """Applies to what is stored now, so that windows keep each other's changes, and keys that a later tbdesk added."""
    update_stored(path, VERSION, lambda stored: stored | asdict(change(_parsed(stored, path))))
