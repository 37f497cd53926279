"""Finds the work of accelerators in a Chrome trace, where the category of a span does not tell.

This needs the names of the processes, which may come last in the file.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from tbdesk.features.traces.formats.roles import role_on_plane
from tbdesk.features.traces.model import ON_DEVICE, ON_HOST, SpanRole, SpanSite, TraceThread
from tbdesk.model.text import in_quotes, listed

_MAX_NAMES_IN_NOTE = 3
_TF1_PROCESS = re.compile(r"(?P<device>.*/(?:device:)?gpu:[0-9]+)/(?P<row>stream:(?:all)?|memcpy|sync)", re.IGNORECASE)
_TF1_ROWS = ("memcpy", "stream:all", "stream:")
"""A span that is repeated counts in the first of these rows that has it."""
_PLANE = re.compile(r"/device:((?:GPU|TPU):[0-9]+)(?: \(|$)")
_ASCEND_DEVICE = "Ascend Hardware"
_ASCEND_SUMMARIES = ("Overlap Analysis", "HCCL", "Communication")
_NO_WORK_TYPE = re.compile(
    "wait|record|sync(?<!async)|notif|barrier|callback|overhead|insight|counter|annotation|profil"
    "|^(?:[a-z]+_)?event$|^(?:model|stream|label|event)_|place_?holder|write_value"
)
# A kernel's name may contain any word, so only short names are taken for waits and markers.
_WAIT_NAME = re.compile("(?:[a-z]+[_ ]){0,2}(?:wait|record|sync|barrier)(?:[_ ](?:event|value))?|model_execute")
_COPY = re.compile("memcpy|(?<![a-z])s?dma(?![a-z])")


class SiteHints(NamedTuple):
    """What the arguments of a site's first span say."""

    task_type: str
    has_link: bool
    has_stream: bool


class DeviceFinder:
    """Changes `sites` and `threads` in place. `hints` has an entry for each site that has spans."""

    def __init__(self, sites: list[SpanSite], threads: list[TraceThread], hints: Mapping[int, SiteHints]) -> None:
        self._sites = sites
        self._threads = threads
        self._hints = hints
        self._notes: list[str] = []

    def assign_roles(self) -> list[str]:
        """Returns notes on what was assumed."""
        self._find_tf1_streams()
        self._find_planes()
        if any(_ASCEND_DEVICE in thread.process for thread in self._threads):
            self._find_ascend_tasks()
        else:
            self._find_launched_work()
        return self._notes

    def _find_tf1_streams(self) -> None:
        """TensorFlow 1 lists each kernel under its stream and under `stream:all`, and each copy also under `memcpy`."""
        matches = [_TF1_PROCESS.match(thread.process) for thread in self._threads]
        if not any(matches):
            return
        places = {}
        first_rows: dict[tuple[str, str], int] = {}
        for code in self._hints:
            site = self._sites[code]
            if not (match := matches[site.thread]):
                continue
            if match["row"].lower() == "sync":
                self._set_role(code, SpanRole.RUNTIME)
                continue
            key, row = (match["device"], site.name), _TF1_ROWS.index(match["row"].lower())
            places[code] = key, row
            first_rows[key] = min(row, first_rows.get(key, row))
        has_repeats = False
        for code, ((device, name), row) in places.items():
            if row > first_rows[device, name]:
                self._set_role(code, SpanRole.NO_WORK)
                has_repeats = True
            else:
                role = SpanRole.COPY if _TF1_ROWS[row] == "memcpy" else _kind_of_work(name.lower())
                self._set_role(code, role, device.rpartition(" ")[2].replace("device:", "").lstrip("/"))
        if has_repeats:
            self._notes.append("the GPU's work is listed under its streams and again in a summary row; it counts once")

    def _find_planes(self) -> None:
        """TensorFlow 2 and JAX write the planes of an XSpace as processes, and give their spans no category."""
        matches = [_PLANE.search(thread.process) for thread in self._threads]
        if not any(matches):
            return
        for code in self._hints:
            site = self._sites[code]
            if (match := matches[site.thread]) and not site.category:
                role = role_on_plane(match[0], self._threads[site.thread].name, site.name)
                self._set_role(code, role, match[1])

    def _find_ascend_tasks(self) -> None:
        tasks = self._unknown(self._sites_in(lambda process: _ASCEND_DEVICE in process))
        for code in tasks:
            self._set_role(code, self._role_of_task(code), self._threads[self._sites[code].thread].process)
        summaries = self._unknown(self._sites_in(lambda process: process.startswith(_ASCEND_SUMMARIES)))
        for code in summaries:
            self._set_role(code, SpanRole.NO_WORK)
        for code in self._unknown(self._hints):
            site = self._sites[code]
            if self._threads[site.thread].process.startswith("CANN") or site.category in ("enqueue", "dequeue"):
                self._set_role(code, SpanRole.RUNTIME)
        self._note_work(tasks, lambda site: _ASCEND_DEVICE)
        if summaries:
            names = _listed(self._threads[self._sites[code].thread].process for code in summaries)
            self._notes.append(f"the spans of {names} are drawn, but do not count as work of the device")

    def _find_launched_work(self) -> None:
        """Work on any device has a task type or the id of its launch, and is on a stream or outside the host."""
        unknown = self._unknown(code for code, hints in self._hints.items() if hints.has_link or hints.task_type)
        if not unknown:
            return
        host_pids = {self._thread_of(code).pid for code in self._hints if self._sites[code].role in ON_HOST}
        tasks, calls = [], []
        for code in unknown:
            hints = self._hints[code]
            is_outside_host = bool(host_pids) and self._thread_of(code).pid not in host_pids
            if hints.has_stream or is_outside_host:
                tasks.append(code)
            elif hints.has_link:
                calls.append(code)
        known_pids = {self._thread_of(code).pid for code in self._hints if self._sites[code].role in ON_DEVICE}
        for code in tasks:
            thread = self._thread_of(code)
            self._set_role(code, self._role_of_task(code), "" if thread.pid in known_pids else f"Device {thread.pid}")
        if self._note_work(tasks, lambda site: site.category or self._threads[site.thread].process):
            for code in calls:
                self._set_role(code, SpanRole.RUNTIME)

    def _role_of_task(self, code: int) -> SpanRole:
        site, task_type = self._sites[code], self._hints[code].task_type.lower()
        if _NO_WORK_TYPE.search(task_type or site.category.lower()):
            return SpanRole.NO_WORK
        if task_type:
            return _kind_of_work(task_type)
        name = site.name.lower()
        return SpanRole.NO_WORK if _WAIT_NAME.fullmatch(name) else _kind_of_work(name)

    def _note_work(self, codes: list[int], source_of: Callable[[SpanSite], str]) -> bool:
        """Returns whether any of the sites is work."""
        sites = [self._sites[code] for code in codes]
        work = [site for site in sites if site.role in ON_DEVICE]
        if work:
            note = f"the spans of {_listed(map(source_of, work))} were taken for an accelerator's kernels and copies"
            if waits := [site.name for site in sites if site.role is SpanRole.NO_WORK]:
                note += f", except waits and markers ({_listed(waits)})"
            self._notes.append(note)
        return bool(work)

    def _sites_in(self, is_wanted: Callable[[str], bool]) -> list[int]:
        """`is_wanted` gets the name of a process."""
        wanted = [is_wanted(thread.process) for thread in self._threads]
        return [code for code in self._hints if wanted[self._sites[code].thread]]

    def _unknown(self, codes: Iterable[int]) -> list[int]:
        return [code for code in codes if self._sites[code].role is SpanRole.OTHER]

    def _thread_of(self, code: int) -> TraceThread:
        return self._threads[self._sites[code].thread]

    def _set_role(self, code: int, role: SpanRole, device: str = "") -> None:
        site = self._sites[code]
        self._sites[code] = site._replace(role=role)
        if device:
            self._threads[site.thread] = self._threads[site.thread]._replace(device=device)


def _kind_of_work(name: str) -> SpanRole:
    if "memset" in name:
        return SpanRole.FILL
    return SpanRole.COPY if _COPY.search(name) else SpanRole.KERNEL


def _listed(names: Iterable[str]) -> str:
    return listed(dict.fromkeys(names), _MAX_NAMES_IN_NOTE, lambda name: in_quotes(name[:40]))
