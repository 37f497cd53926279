"""A workspace as a `.tbdesk` file."""

import json
import math
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tbdesk.model.problem import reason
from tbdesk.storage import locations
from tbdesk.storage.output import replacing
from tbdesk.storage.stored import StoredFileError, read_stored
from tbdesk.workspace.moving import place_of, with_keys
from tbdesk.workspace.runs import BY_RUN
from tbdesk.workspace.settings import WindowLayout
from tbdesk.workspace.view import View, Workspace

VERSION, SUFFIX = 1, ".tbdesk"


@dataclass(frozen=True)
class _Stored:
    sources: tuple[str, ...]
    view: View = field(default_factory=View)
    front: str = ""
    docks: WindowLayout | None = None
    is_own: bool = False


def is_workspace(path: str) -> bool:
    return path.lower().endswith(SUFFIX) and not locations.is_remote(path) and not os.path.isdir(path)


def read_workspace(path: str) -> Workspace | None:
    """None if there is no such file. Raises StoredFileError."""
    if not os.path.lexists(path):
        return None
    import msgspec

    try:
        stored = msgspec.convert(_checked(read_stored(path, VERSION)), _Stored)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise StoredFileError(f"{path} is no sound workspace: {reason(error)}") from None
    folder = os.path.dirname(os.path.realpath(path))
    sources = [
        locations.absolute(source)
        if locations.is_remote(source)
        else os.path.normpath(os.path.join(folder, os.path.expanduser(source)))
        for source in stored.sources
    ]

    def absolute(key: str) -> list[str]:
        number, _, below = key.partition(":")
        is_known = number.isascii() and number.isdigit() and len(number) < 9 and int(number) < len(sources)
        return [os.path.join(sources[int(number)], below)] if is_known else []

    view = with_keys(stored.view, absolute)
    view = replace(view, profile=replace(view.profile, stride=1, style=None))
    docks = stored.docks and replace(stored.docks, geometry="")
    return Workspace(tuple(dict.fromkeys(sources)), view, docks, stored.front, stored.is_own)


def write_workspace(workspace: Workspace, path: str, is_portable: bool = True) -> None:
    """In the file, a run is `N:name`, where N counts the sources from 0. Raises OSError."""
    import msgspec

    numbers = {source: number for number, source in enumerate(workspace.sources)}

    def relative(key: str) -> list[str]:
        return [f"{numbers[place[0]]}:{place[1]}"] if (place := place_of(key, numbers)) else []

    sources = tuple(_relative(source, path) if is_portable else source for source in workspace.sources)
    stored = msgspec.to_builtins(
        _Stored(sources, with_keys(workspace.view, relative), workspace.front, workspace.docks)
    )
    del stored["is_own"]
    stored |= {} if is_portable else {"is_own": workspace.is_own}
    view = stored["view"]
    del view["profile"]["stride"], view["profile"]["style"]
    view["runs"] = {name: value for name, value in view["runs"].items() if value or name not in BY_RUN}
    text = json.dumps({"version": VERSION, **stored}, indent=2, ensure_ascii=False)
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace") + b"\n")


def _relative(source: str, path: str) -> str:
    if locations.is_remote(source):
        return source
    with suppress(ValueError):  # It is on another drive.
        real = os.path.join(os.path.realpath(os.path.dirname(source)), os.path.basename(source))
        source = os.path.relpath(real, os.path.dirname(os.path.realpath(path)))
    return source.replace(os.sep, "/")


def _checked(value: Any) -> Any:
    if isinstance(value, int | float) and not (abs(value) < 2**63 if isinstance(value, int) else math.isfinite(value)):
        raise ValueError("it holds a number that is out of range")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _checked(item)
    return value
