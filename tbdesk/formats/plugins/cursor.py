"""Has a plugin read a whole file, and read it again whenever it changes."""

import reprlib
from collections.abc import Callable
from functools import partial

from tbdesk.formats.interface import ReadTask, Update
from tbdesk.formats.plugins.collector import CheckingCollector, CollectedRun
from tbdesk.formats.whole_file import WholeFileReader
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.model.run import RunPart
from tbdesk.plugin.installed import InstalledPlugin, installed_plugins

_MAX_SIZE = 256 << 20


class PluginCursor:
    def __init__(self) -> None:
        self._file_reader: WholeFileReader | None = None
        self._plugin_name = ""
        self._report: Callable[[int, int], None] | None = None
        self._parts: dict[str, RunPart | None] = {"": None}
        self._digests: dict[str, bytes] = {}
        """What each of the parts was made from. A run that has not changed must stay the same object."""

    def read(self, task: ReadTask) -> Update:
        """Raises ImportError on a worker of a cluster that lacks the plugin."""
        (file,) = task.files
        if self._file_reader is None or file.hint != self._plugin_name:
            parse = partial(self._parse, _plugin_named(file.hint))
            self._file_reader, self._plugin_name = WholeFileReader(file.path, parse, _MAX_SIZE), file.hint
        before, self._report = self._parts, task.report
        reading = self._file_reader.read(file.status, task.should_pause)
        changed = {name: part for name, part in self._parts.items() if name not in before or part is not before[name]}
        removed = tuple(before.keys() - self._parts.keys())
        return Update(changed, removed, reading.problems, reading.caught_up, reading.position)

    def _parse(self, plugin: InstalledPlugin, path: str, data: bytes, problems: list[Problem]) -> Pausable[None]:
        """Replaces `_parts`."""
        assert self._report
        runs = _collect(plugin, path, data, problems, partial(self._report, 0, 1))
        parts: dict[str, RunPart | None] = {}
        digests = {}
        for name, run in runs.items():
            digests[name] = run.digest()
            if digests[name] == self._digests.get(name):
                parts[name] = self._parts[name]
            else:
                parts[name] = RunPart(f"plugin {plugin.name}", (run.segment(path),))
            yield
        self._parts, self._digests = parts or {"": None}, digests


def _plugin_named(name: str) -> InstalledPlugin:
    for plugin in installed_plugins().usable:
        if plugin.name == name and plugin.reader:
            return plugin
    raise ImportError(f"the plugin {name}")


def _collect(
    plugin: InstalledPlugin, path: str, data: bytes, problems: list[Problem], check_in: Callable[[], None]
) -> dict[str, CollectedRun]:
    """What the plugin has added before it fails is kept."""
    assert plugin.reader
    read: Callable[[bytes, CheckingCollector], object] = plugin.reader.read
    collector = CheckingCollector(path, check_in)
    cause = ""
    try:
        if (result := read(data, collector)) is not None:
            cause = f"`read` returned {reprlib.repr(result)}, but it must use the collector and return None"
    except BaseException as error:  # It may have called sys.exit.
        cause = plugin.cause_of(error)
    if collector.interruption:
        raise collector.interruption
    problems += collector.problems()
    if cause:
        kept = "; the data read so far is kept" if collector.runs else ""
        problems.append(Problem(path, f"the plugin {plugin.name} failed to read it: {cause}{kept}"))
    return collector.runs
