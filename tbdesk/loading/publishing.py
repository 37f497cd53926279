"""Builds snapshots from a session's state, reusing every dataset that has not changed."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from tbdesk.formats.configs.format import CONFIGS
from tbdesk.formats.events.format import EVENTS
from tbdesk.formats.interface import Format
from tbdesk.loading.companions import above
from tbdesk.loading.found import FoundFile
from tbdesk.loading.joining import RunJoiner
from tbdesk.loading.naming import dataset_name, shortest_endings
from tbdesk.loading.state import LogFile, OpenSource
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.problem import Problem
from tbdesk.model.run import ConfigFile, Run
from tbdesk.model.snapshot import Dataset, Snapshot, Source, SummaryLine
from tbdesk.model.text import counted, natural_key

LIVE_SECONDS = 150.0
"""Writers flush every two minutes by default."""
_SILENT = "has not answered for some time; what is shown of it may be incomplete"


class SnapshotBuilder:
    def __init__(self) -> None:
        self._datasets: dict[tuple[Format, str], tuple[list[Any], Dataset]] = {}
        self._findings: dict[str, tuple[list[Dataset], list[SummaryLine]]] = {}
        self._joiner = RunJoiner()

    def snapshot(
        self, paths: Sequence[OpenSource], files: Mapping[str, LogFile], changed_at: float, scope: LoadRules
    ) -> Snapshot:
        earlier_datasets, self._datasets = self._datasets, {}
        claimed: set[str] = set()
        names: defaultdict[Format, set[str]] = defaultdict(set)
        problems: list[Problem] = []
        drafts, live = [], set()
        live_since = time.monotonic() - LIVE_SECONDS
        for opened, label in zip(paths, shortest_endings([opened.path for opened in paths]), strict=True):
            problems += opened.problems + (Problem(opened.path, _SILENT),) * opened.is_silent
            if opened.lacks_memory:
                problems.append(_lack_of_memory(opened, files))
            by_format: defaultdict[Format, list[Dataset]] = defaultdict(list)
            # A file that two sources reach belongs to the first; hyperparameters belong to both.
            own = {path: found for path, found in opened.files.items() if found.format is not CONFIGS}
            configs: defaultdict[str, list[ConfigFile]] = defaultdict(list)
            for path in sorted(opened.files.keys() - own.keys()):
                configs[opened.files[path].folder] += _contents([files[path]])
                problems += _problems(files[path]) if path not in claimed else ()
            for (known, folder), members in _grouped(own, files, claimed):
                key = os.path.join(opened.path, folder)
                name = _unused(dataset_name(folder, label if len(paths) > 1 else None), key, names[known])
                contents = _contents(members)
                described = _configs_for(folder, configs) if configs and known is EVENTS else []
                before, dataset = earlier_datasets.get((known, key), ([], None))
                basis = contents + [config.hparams for config in described]
                if dataset is None or dataset.name != name or not _are_same(before, basis):
                    dataset = known.assemble(key, name, label if name == "." else name, contents + described)
                self._datasets[known, key] = basis, dataset
                by_format[known].append(dataset)
                for file in members:
                    problems += _problems(file)
                    if file.grew_at > live_since:
                        live.add(key)
            drafts.append((opened, label, by_format, len(own.keys() & claimed)))
            claimed.update(opened.files)
        labels = {run: label for _, label, found, _ in drafts for run in found.get(EVENTS, ()) if isinstance(run, Run)}
        replaced = self._joiner.joined(list(labels), scope, {run.key: label for run, label in labels.items()})
        live |= {run.key for run in replaced.values() if run and not live.isdisjoint(run.members)}
        earlier_findings, self._findings, sources = self._findings, {}, []
        for opened, label, by_format, repeated in drafts:
            if replaced and EVENTS in by_format:
                runs = (replaced.get(run, run) for run in by_format[EVENTS] if isinstance(run, Run))
                by_format[EVENTS] = [run for run in runs if run]
            datasets = [dataset for group in by_format.values() for dataset in group]
            judged, summary = earlier_findings.get(opened.path, (None, []))
            if judged is None or not _are_same(judged, datasets):
                summary = [finding for known, group in by_format.items() for finding in known.describe(group)]
            self._findings[opened.path] = datasets, summary
            if repeated:
                summary = [*summary, SummaryLine("Already open", counted(repeated, "file"))]
            loading = not opened.loaded and not opened.is_stopped() and not opened.is_given_up
            is_cut_short = opened.cancelled or opened.lacks_memory or (opened.paused and not opened.loaded)
            sources.append(
                Source(opened.path, label, tuple(datasets), tuple(summary), opened.survey, loading, is_cut_short)
            )
        return Snapshot(tuple(sources), tuple(dict.fromkeys(problems)), *progress(files), frozenset(live), changed_at)


def _lack_of_memory(opened: OpenSource, files: Mapping[str, LogFile]) -> Problem:
    done, found = progress({path: files[path] for path in opened.files})
    where = f"at {100 * done // found}% of {found / 1e6:,.0f} MB" if done < found and found > 1e6 else "here"
    return Problem(opened.path, f"loading stopped {where}, as memory would run out; what was read is kept")


def _contents(files: Sequence[LogFile]) -> list[Any]:
    return [file.reading.contents for file in files if file.reading and file.reading.contents is not None]


def _configs_for(folder: str, configs: Mapping[str, list[ConfigFile]]) -> list[ConfigFile]:
    """The nearest of Hydra's; then the run's own, or else those of the folder above."""
    inherited, plain = list[ConfigFile](), list[ConfigFile]()
    for level, home in enumerate(above(folder)):
        here = [config._replace(part=folder[len(home) :].strip("/")) for config in configs.get(home, ())]
        inherited = inherited or [config for config in here if config.is_inherited]
        plain = plain or [config for config in here if not config.is_inherited and level < 2]
    return inherited + plain


def progress(files: Mapping[str, LogFile]) -> tuple[int, int]:
    """Bytes read, and bytes found."""
    unread = sum(f.status.size - (f.reading.position if f.reading else 0) for f in files.values() if not f.read_through)
    found = sum(file.status.size for file in files.values())
    return found - max(0, unread), found


def _grouped(
    own: Mapping[str, FoundFile], files: Mapping[str, LogFile], claimed: set[str]
) -> list[tuple[tuple[Format, str], list[LogFile]]]:
    groups: defaultdict[tuple[Format, str], list[LogFile]] = defaultdict(list)
    for path, found in sorted(own.items(), key=lambda item: item[1].name):
        if path not in claimed and files[path].format is found.format:
            groups[found.format.part_of or found.format, found.folder].append(files[path])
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
