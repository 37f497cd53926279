"""Builds snapshots from a session's state, reusing every dataset that has not changed."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from tbdesk.formats.interface import Format
from tbdesk.loading.naming import dataset_name, shortest_endings
from tbdesk.loading.state import LogFile, OpenPath
from tbdesk.model.problem import Problem
from tbdesk.model.snapshot import Dataset, Finding, Snapshot, Source
from tbdesk.model.text import counted, natural_key

LIVE_SECONDS = 150.0
"""Writers flush every two minutes by default."""


class Publisher:
    def __init__(self) -> None:
        self._datasets: dict[tuple[Format, str], tuple[list[Any], Dataset]] = {}
        self._findings: dict[str, tuple[list[Dataset], list[Finding]]] = {}

    def snapshot(self, paths: Sequence[OpenPath], files: Mapping[str, LogFile], changed_at: float) -> Snapshot:
        earlier_datasets, self._datasets = self._datasets, {}
        earlier_findings, self._findings = self._findings, {}
        claimed: set[str] = set()
        names: defaultdict[Format, set[str]] = defaultdict(set)
        problems: list[Problem] = []
        sources, live = [], set()
        live_since = time.monotonic() - LIVE_SECONDS
        for opened, label in zip(paths, shortest_endings([opened.path for opened in paths]), strict=True):
            problems += opened.problems
            by_format: defaultdict[Format, list[Dataset]] = defaultdict(list)
            # A file that two sources reach belongs to the first.
            repeated = len(opened.files.keys() & claimed)
            for (known, folder), members in _grouped(opened, files, claimed):
                key = os.path.join(opened.path, folder)
                name = _unused(dataset_name(folder, label if len(paths) > 1 else None), key, names[known])
                contents = [
                    file.reading.contents for file in members if file.reading and file.reading.contents is not None
                ]
                before, dataset = earlier_datasets.get((known, key), ([], None))
                if dataset is None or dataset.name != name or not _are_same(before, contents):
                    dataset = known.assemble(key, name, label if name == "." else name, contents)
                self._datasets[known, key] = contents, dataset
                by_format[known].append(dataset)
                for file in members:
                    problems += _problems(file)
                    if file.grew_at > live_since:
                        live.add(key)
            claimed.update(opened.files)
            datasets = [dataset for group in by_format.values() for dataset in group]
            described, findings = earlier_findings.get(opened.path, (None, []))
            if described is None or not _are_same(described, datasets):
                findings = [finding for known, group in by_format.items() for finding in known.describe(group)]
            self._findings[opened.path] = datasets, findings
            if repeated:
                findings = [*findings, Finding("Already open", counted(repeated, "file"))]
            loading = not opened.loaded and not opened.cancelled
            sources.append(
                Source(opened.path, label, tuple(datasets), tuple(findings), opened.survey, loading, opened.cancelled)
            )
        return Snapshot(tuple(sources), tuple(problems), *progress(files), frozenset(live), changed_at)


def progress(files: Mapping[str, LogFile]) -> tuple[int, int]:
    """Bytes read, and bytes found."""
    unread = sum(f.status.size - (f.reading.position if f.reading else 0) for f in files.values() if not f.read_through)
    found = sum(file.status.size for file in files.values())
    return found - max(0, unread), found


def _grouped(
    opened: OpenPath, files: Mapping[str, LogFile], claimed: set[str]
) -> list[tuple[tuple[Format, str], list[LogFile]]]:
    groups: defaultdict[tuple[Format, str], list[LogFile]] = defaultdict(list)
    for path, found in sorted(opened.files.items(), key=lambda item: item[1].name):
        if path not in claimed and files[path].format is found.format:
            groups[found.format, found.folder].append(files[path])
    return sorted(groups.items(), key=lambda item: natural_key(item[0][1]))


def _unused(name: str, key: str, names: set[str]) -> str:
    """Prefixes differ, yet `a` + `b/c` can still meet `a/b` + `c`. The whole path cannot."""
    name = dataset_name(key, None) if name in names else name
    names.add(name)
    return name


def _are_same(first: Sequence[object], second: Sequence[object]) -> bool:
    return len(first) == len(second) and all(a is b for a, b in zip(first, second, strict=True))


def _problems(file: LogFile) -> tuple[Problem, ...]:
    return (file.reading.problems if file.reading else ()) + ((file.failure,) if file.failure else ())
