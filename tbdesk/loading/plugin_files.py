"""Offers plugins the files that no built-in reader has taken. It is imported only if a search finds such a file."""

import os
import reprlib
from collections.abc import Callable, Mapping, Sequence

from tbdesk.formats.interface import Reader
from tbdesk.loading.sniffing import SniffResult, sniff_files
from tbdesk.model.problem import Problem
from tbdesk.plugin.installed import installed_plugins, loaded_plugins
from tbdesk.storage import volumes
from tbdesk.storage.listing import Status

_HEAD_SIZE = 4096


class PluginOffers:
    """The offers of one search."""

    def __init__(self, reader: Reader, before_loading: Callable[[], None]) -> None:
        """`before_loading` is called if the plugins have yet to be imported, which may take long."""
        if loaded_plugins() is None:
            before_loading()
        self._installed = installed_plugins()
        self._reader = reader
        self._failures: dict[str, Problem] = {}
        """Only the first of each plugin, as it may fail on every file."""

    @property
    def problems(self) -> list[Problem]:
        return [*self._installed.problems, *self._failures.values()]

    def offer(
        self, folder: str, names: Sequence[str], earlier: Mapping[str, SniffResult], stopped: Callable[[], bool]
    ) -> tuple[dict[str, SniffResult], dict[str, OSError], int]:
        """Returns the same as `sniff_files`, with the name of a file's plugin as its hint. Raises Unreachable."""
        if not any(plugin.reader for plugin in self._installed.usable):
            return {}, {}, 0
        results, unreadable, skipped = sniff_files(folder, names, earlier, self._sniff, stopped)
        for result in results.values():
            for name, problem in result.failures.items():
                self._failures.setdefault(name, problem)
        return results, unreadable, skipped

    def plugin_for_lone_file(self, path: str, name: str, status: Status) -> str | None:
        """Raises OSError."""
        result = self._recognise(path, name, status)
        self._failures |= result.failures
        plugin_name: str | None = result.hint
        return plugin_name

    def _sniff(self, path: str, status: Status, before: SniffResult | None) -> SniffResult:
        if before and before.reader:  # A log keeps its plugin while it is rewritten.
            return before._replace(status=status)
        return self._recognise(path, os.path.basename(path), status)

    def _recognise(self, path: str, name: str, status: Status) -> SniffResult:
        """The first plugin that recognises the file gets it. Several threads may call this at once."""
        with volumes.open_file(path) as file:
            head = file.read(_HEAD_SIZE) or b""
        failures: dict[str, Problem] = {}
        for plugin in self._installed.usable:
            try:
                answer: object = plugin.reader.recognises(name, head) if plugin.reader else False
                if answer is True:
                    return SniffResult(status, self._reader, plugin.name, failures)
                if answer is False:
                    continue
                cause = f"`recognises` returned {reprlib.repr(answer)}, but it must return True or False"
            except BaseException as error:  # It may have called sys.exit.
                cause = plugin.cause_of(error)
            failures[plugin.name] = Problem(path, f"the plugin {plugin.name} failed to check it: {cause}")
        return SniffResult(status, None, None, failures)
