"""What tbdesk remembers between starts, as one versioned JSON file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from tbdesk.storage.stored import StoredFileError, read_stored, update_stored

VERSION = 1
THEMES = ("system", "light", "dark")
_MAX_RECENT = 8


@dataclass(frozen=True)
class WindowLayout:
    """`geometry` and `docks` are the states that Qt saves, in Base64."""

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
        return replace(self, recent=tuple(dict.fromkeys([*paths, *self.recent]))[:_MAX_RECENT])


def _is_list_of_strings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _layout(stored: Any) -> WindowLayout:
    """A damaged layout is replaced by the default, so that the other settings can still be saved."""
    if not isinstance(stored, dict) or not _is_list_of_strings([stored.get("geometry"), stored.get("docks")]):
        return WindowLayout()
    width, closed = stored.get("side_width"), stored.get("closed")
    is_valid_width = isinstance(width, int) and 0 < width < 10_000
    return WindowLayout(
        stored["geometry"],
        stored["docks"],
        width if is_valid_width else None,
        tuple(closed or ()) if _is_list_of_strings(closed) else (),
    )


def _parsed(stored: dict[str, Any], path: str) -> Settings:
    theme = str(stored.get("theme", "system")).lower()
    recent = stored.get("recent", [])
    if theme not in THEMES:
        raise StoredFileError(f'{path} cannot be used: "theme" must be one of {", ".join(THEMES)}')
    if not _is_list_of_strings(recent):
        raise StoredFileError(f'{path} cannot be used: "recent" must be a list of paths')
    return Settings(theme, tuple(recent), _layout(stored.get("window")))


def read_settings(path: str) -> Settings:
    return _parsed(read_stored(path, VERSION), path)


def change_settings(path: str, change: Callable[[Settings], Settings]) -> None:
    """Changes the file as it is now, which keeps other windows' changes and any keys from a later tbdesk."""

    def changed(stored: dict[str, Any]) -> dict[str, Any]:
        settings = asdict(change(_parsed(stored, path)))
        if isinstance(stored.get("window"), dict):
            settings["window"] = stored["window"] | settings["window"]
        return stored | settings

    update_stored(path, VERSION, changed)
