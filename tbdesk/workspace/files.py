"""Reads and writes a workspace as a `.tbdesk` file."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import reason
from tbdesk.storage import locations
from tbdesk.storage.output import replacing
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import EmptyFileError, StoredFileError, locked, read_stored
from tbdesk.storage.windows_paths import extended
from tbdesk.workspace.charts import PanelView
from tbdesk.workspace.merging import merged_list, merged_view
from tbdesk.workspace.moving import applied_to, source_and_subpath, with_keys
from tbdesk.workspace.options import OptionTypes, options_as_json, options_from_json
from tbdesk.workspace.runs import PER_RUN_FIELDS, RunsView
from tbdesk.workspace.settings import WindowLayout
from tbdesk.workspace.unknown_keys import find_unknown, put_back
from tbdesk.workspace.view import View, Workspace

VERSION = 1
SUFFIX = ".tbdesk"


@dataclass(frozen=True)
class _StoredView:
    """The part of a View that belongs to no feature."""

    scope: LoadRules = field(default_factory=LoadRules)
    runs: RunsView = field(default_factory=RunsView)
    tags: str = ""
    step: int | None = None
    panels: dict[str, PanelView] = field(default_factory=dict)


@dataclass(frozen=True)
class _Stored:
    sources: tuple[str, ...]
    view: _StoredView = field(default_factory=_StoredView)
    front: str = ""
    docks: WindowLayout | None = None
    is_own: bool = False
    open_file: str = ""
    is_unsaved: bool = False


def is_workspace(path: str) -> bool:
    return path.lower().endswith(SUFFIX) and not locations.is_remote(path) and not os.path.isdir(path)


def read_workspace(path: str, option_types: OptionTypes) -> Workspace | None:
    """Returns None if the file does not exist. Raises StoredFileError."""
    if not os.path.lexists(extended(path)):
        return None
    import msgspec

    try:
        document = read_stored(path, VERSION)
        _check_numbers(document)
        stored = msgspec.convert(document, _Stored)
        options = options_from_json(document.get("view", {}), option_types)
        unknown = tuple(find_unknown(document, _as_json(stored, options, option_types)))
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise StoredFileError(f"{path} is not a valid workspace: {reason(error)}") from None
    folder = os.path.dirname(os.path.realpath(path))
    sources = [
        locations.absolute(source)
        if locations.is_remote(source)
        else os.path.normpath(os.path.join(folder, os.path.expanduser(source)))
        for source in stored.sources
    ]

    def absolute(key: str) -> list[str]:
        number, _, below = key.partition(":")
        is_valid = number.isascii() and number.isdigit() and len(number) < 9 and int(number) < len(sources)
        return [os.path.join(sources[int(number)], below)] if is_valid else []

    view = with_keys(View(**vars(stored.view), options=options, unknown=unknown), absolute)
    docks = replace(stored.docks, geometry="") if stored.docks else None
    return Workspace(
        tuple(dict.fromkeys(sources)), view, docks, stored.front, stored.is_own, stored.open_file, stored.is_unsaved
    )


def read_again(path: str, option_types: OptionTypes, sources: Sequence[str]) -> Workspace | None:
    """Reads a file that was saved with these sources open, and names them as they were named then.

    A source that was opened through a symbolic link has another path in the file.
    """

    def real(source: str) -> str:
        return source if locations.is_remote(source) else os.path.realpath(source)

    workspace = read_workspace(path, option_types)
    if workspace is None:
        return None
    names = {real(source): source for source in sources}
    renamed = [source if source in sources else names.get(real(source), source) for source in workspace.sources]
    return applied_to(workspace, renamed)


def write_changes(before: Workspace, current: Workspace, path: str, option_types: OptionTypes) -> None:
    """Keeps what others have saved in the file since it held `before`. Raises StoredFileError or OSError."""
    with workspaces_lock():
        try:
            stored = read_again(path, option_types, before.sources)
        except EmptyFileError:
            stored = None
        if stored:
            sources = merged_list(before.sources, current.sources, stored.sources)
            current = replace(current, sources=sources, view=merged_view(before.view, current.view, stored.view))
        write_workspace(current, path, option_types)


def workspaces_lock() -> AbstractContextManager[None]:
    """One lock serves all workspaces, since the last one is made from those of its sources."""
    return locked(config_file("workspaces"))


def write_workspace(workspace: Workspace, path: str, option_types: OptionTypes, is_portable: bool = True) -> None:
    """In the file, a run is `N:name`, where N counts the sources from 0. Raises OSError."""
    numbers = {source: number for number, source in enumerate(workspace.sources)}

    def relative(key: str) -> list[str]:
        place = source_and_subpath(key, numbers)
        if place is None:
            return []
        source, below = place
        return [f"{numbers[source]}:{below}"]

    sources = tuple(_relative(source, path) if is_portable else source for source in workspace.sources)
    view = with_keys(workspace.view, relative)
    stored_view = _StoredView(view.scope, view.runs, view.tags, view.step, view.panels)
    stored = _Stored(
        sources, stored_view, workspace.front, workspace.docks, workspace.is_own, workspace.file, workspace.is_unsaved
    )
    document = _as_json(stored, view.options, option_types)
    if is_portable:
        del document["is_own"]
    if is_portable or not workspace.file:
        del document["open_file"], document["is_unsaved"]
    runs = document["view"]["runs"]
    document["view"]["runs"] = {name: value for name, value in runs.items() if value or name not in PER_RUN_FIELDS}
    put_back(view.unknown, document)
    text = json.dumps(document, indent=2, ensure_ascii=False)
    with replacing(path, sync=True) as file:
        file.write(text.encode(errors="backslashreplace") + b"\n")


def _as_json(stored: _Stored, options: Mapping[str, Any], option_types: OptionTypes) -> dict[str, Any]:
    import msgspec

    document = {"version": VERSION, **msgspec.to_builtins(stored)}
    document["view"] |= options_as_json(options, option_types)
    return document


def _relative(source: str, path: str) -> str:
    if locations.is_remote(source):
        return source
    with suppress(ValueError):  # A source on another drive has no relative path.
        real = os.path.join(os.path.realpath(os.path.dirname(source)), os.path.basename(source))
        source = os.path.relpath(real, os.path.dirname(os.path.realpath(path)))
    return source.replace(os.sep, "/")


def _check_numbers(value: Any) -> None:
    """Raises ValueError if any number, at any depth, is not finite or does not fit in 64 bits."""
    if (isinstance(value, int) and abs(value) >= 2**63) or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("it contains a number that is out of range")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_numbers(item)
