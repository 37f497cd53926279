"""Finds, imports and checks the installed plugins, once for each process.

Even finding that there are none takes tens of milliseconds, so call `installed_plugins` only when one may be needed.
"""

from __future__ import annotations

import os
import reprlib
import threading
import traceback
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tbdesk.model.problem import Problem
from tbdesk.plugin import INTERFACE_VERSION, Plugin, RunPanel, RunReader

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_GROUP = "tbdesk.features"
_MAX_TITLE_LENGTH = 30
_MAX_CAUSE_LENGTH = 500


class InstalledPlugin(NamedTuple):
    name: str
    """The name of its entry point."""
    package: str
    """The top-level package or module that holds its code."""
    reader: RunReader | None = None
    panel: RunPanel | None = None

    def problem(self, message: str) -> Problem:
        """For a fault that concerns no single file."""
        return Problem(f"plugin {self.name}", message)

    def place_of(self, error: BaseException) -> str:
        """Returns the last line of the plugin's own code that the error passed through, or "" if there is none."""
        place = ""
        for frame, line in traceback.walk_tb(error.__traceback__):
            if str(frame.f_globals.get("__name__")).partition(".")[0] == self.package:
                place = f"{os.path.basename(frame.f_code.co_filename)}, line {line}"
        return place

    def cause_of(self, error: BaseException) -> str:
        if isinstance(error, SystemExit):
            cause = f"it called sys.exit({reprlib.repr(error.code)})"
        else:
            cause = " ".join("".join(traceback.format_exception_only(error)).split())[:_MAX_CAUSE_LENGTH]
        place = self.place_of(error)
        return f"{cause} ({place})" if place else cause


class InstalledPlugins(NamedTuple):
    usable: tuple[InstalledPlugin, ...]
    """In order of name."""
    problems: tuple[Problem, ...]


may_load = threading.Event()
"""It is clear while the window starts, so that a search that needs the plugins waits until the window is up."""
may_load.set()
_lock = threading.Lock()


def installed_plugins() -> InstalledPlugins:
    """The first call may take as long as the plugins' imports do, so the GUI thread must not call this."""
    may_load.wait()
    with _lock:
        return load_all()


def loaded_plugins() -> InstalledPlugins | None:
    """Never waits. Returns None until the first call of `installed_plugins` has ended."""
    return load_all() if load_all.cache_info().currsize else None


@cache
def load_all() -> InstalledPlugins:
    from importlib.metadata import entry_points

    try:
        points = sorted(entry_points(group=_GROUP), key=lambda point: (point.name, point.value))
    except Exception as error:
        message = f"cannot be listed, because an installed package has a damaged entry_points.txt: {error}"
        return InstalledPlugins((), (Problem("plugins", message),))
    usable: dict[str, InstalledPlugin] = {}
    problems = []
    for point in points:
        plugin = InstalledPlugin(point.name, point.value.partition(":")[0].partition(".")[0].strip())
        if other := usable.get(plugin.name):
            message = f"the one in {plugin.package} is not used, because the one in {other.package} has the same name"
            problems.append(plugin.problem(message))
        elif isinstance(outcome := _load(plugin, point), Problem):
            problems.append(outcome)
        else:
            usable[plugin.name] = outcome
    return InstalledPlugins(tuple(usable.values()), tuple(problems))


def _load(plugin: InstalledPlugin, point: EntryPoint) -> InstalledPlugin | Problem:
    try:
        record = point.load()
        if fault := _fault_of(record):
            return plugin.problem(f"cannot be used: {point.value} {fault}")
        return plugin._replace(reader=record.reader, panel=record.panel)
    except BaseException as error:  # It may have called sys.exit.
        return plugin.problem(f"cannot be imported: {plugin.cause_of(error)}")


def _fault_of(record: object) -> str:
    """Returns the rest of a sentence about the record, or "" if it is valid."""
    if not isinstance(record, Plugin):
        return f"is of the type {type(record).__name__}, and not a tbdesk.plugin.Plugin"
    version, reader, panel = record.interface_version, record.reader, record.panel
    if type(version) is not int or version < 1:
        return f"has the interface_version {reprlib.repr(version)}, which is not a whole number from 1 up"
    if version > INTERFACE_VERSION:
        return f"needs version {version} of the interface, but this tbdesk has {INTERFACE_VERSION}; upgrade tbdesk"
    if reader is None and panel is None:
        return "has neither a reader nor a panel"
    if reader is not None and not (isinstance(reader, RunReader) and _are_callable(reader.recognises, reader.read)):
        return "has a reader that is not a RunReader of two functions"
    if panel is not None and not (isinstance(panel, RunPanel) and _are_callable(panel.make, panel.update)):
        return "has a panel that is not a RunPanel of a title and two functions"
    if panel is not None and not _is_title(panel.title):
        return f"has a panel whose title is not one line of 1 to {_MAX_TITLE_LENGTH} characters without & or <"
    return ""


def _are_callable(*functions: object) -> bool:
    return all(map(callable, functions))


def _is_title(title: object) -> bool:
    """Qt would take & as the mark of a shortcut, and < as the start of HTML."""
    if not isinstance(title, str) or "&" in title or "<" in title:
        return False
    return bool(title.strip()) and title.isprintable() and len(title) <= _MAX_TITLE_LENGTH
