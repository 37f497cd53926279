"""Builds snapshots from a session's state, reusing every dataset that has not changed."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tbdesk.formats.configs.format import ConfigReader
from tbdesk.formats.interface import DatasetKind, Reader
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.companions import self_and_ancestors
from tbdesk.loading.found import FoundFile
from tbdesk.loading.hparam_runs import merged_hparam_runs
from tbdesk.loading.joining import RunJoiner
from tbdesk.loading.naming import dataset_name, shortest_endings
from tbdesk.loading.state import OpenClaim, OpenSource
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.previews import FilePreview
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import ConfigFile, Run, RunPart
from tbdesk.model.snapshot import Dataset, RequiredFile, Snapshot, Source, SummaryLine
from tbdesk.model.text import counted, natural_key

LIVE_SECONDS = 150.0
"""How long a run counts as live after it has grown. Writers flush every two minutes by default."""

_NOT_ANSWERING = "has not answered for some time, so its data may be incomplete"
_PAUSED = "is not downloaded while following is paused"

_Claims = Mapping[str, OpenClaim]


class _Draft(NamedTuple):
    """A source's datasets, before runs are joined."""

    source: OpenSource
    label: str
    datasets: dict[DatasetKind, list[Dataset]]
    repeated_files: int


class _Gathered:
    """What one snapshot has gathered so far, over all sources."""

    def __init__(self) -> None:
        self.taken_paths: set[str] = set()
        self.names: defaultdict[DatasetKind, set[str]] = defaultdict(set)
        self.problems: list[Problem] = []
        self.notes: list[Note] = []
        self.previews: list[FilePreview] = []
        self.live: set[str] = set()
        self.datasets: dict[tuple[DatasetKind, str], tuple[list[Any], Dataset]] = {}


class SnapshotBuilder:
    def __init__(self, reader_ranks: Mapping[Reader, int], merge_hparam_runs: bool = False) -> None:
        self._merge_hparam_runs = merge_hparam_runs
        self._reader_ranks = reader_ranks
        self._datasets: dict[tuple[DatasetKind, str], tuple[list[Any], Dataset]] = {}
        """Each dataset of the last snapshot, with the parts that it was made from."""
        self._summaries: dict[str, tuple[list[Dataset], list[SummaryLine]]] = {}
        self._joiner = RunJoiner()

    def snapshot(self, sources: Sequence[OpenSource], claims: _Claims, changed_at: float, rules: LoadRules) -> Snapshot:
        gathered = _Gathered()
        labels = shortest_endings([source.path for source in sources])
        drafts = [
            self._draft(source, label, len(sources) > 1, claims, gathered)
            for source, label in zip(sources, labels, strict=True)
        ]
        self._datasets = gathered.datasets
        if self._merge_hparam_runs:
            _replace_runs(drafts, merged_hparam_runs(list(_source_labels(drafts)), gathered.notes))
        for run in self._join(drafts, rules, gathered):
            if not gathered.live.isdisjoint(run.members):
                gathered.live.add(run.key)
        self._summaries = {draft.source.path: self._summary(draft) for draft in drafts}
        return Snapshot(
            tuple(map(self._source, drafts)),
            tuple(dict.fromkeys(gathered.problems)),
            *progress(claims.values()),
            frozenset(gathered.live),
            changed_at,
            {key: _required_file(claim) for key, claim in claims.items() if claim.is_required},
            tuple(dict.fromkeys(gathered.notes)),
            tuple(gathered.previews),
        )

    def _draft(self, source: OpenSource, label: str, has_prefix: bool, claims: _Claims, gathered: _Gathered) -> _Draft:
        if source.is_silent:
            gathered.problems.append(Problem(source.path, _NOT_ANSWERING))
        gathered.problems += source.problems
        gathered.notes += source.notes
        if source.lacks_memory:
            gathered.problems.append(_lack_of_memory(source, claims))

        # A file that is in two sources belongs to the first, but hyperparameters belong to both.
        logs = {path: found for path, found in source.files.items() if not isinstance(found.reader, ConfigReader)}
        configs: defaultdict[str, list[ConfigFile]] = defaultdict(list)
        for path in sorted(source.files.keys() - logs.keys()):
            parts = list(claims[path].parts.values())
            configs[source.files[path].folder] += [part for part in parts if isinstance(part, ConfigFile)]
            gathered.problems += claims[path].all_problems
        new_logs = [found for path, found in logs.items() if path not in gathered.taken_paths]
        gathered.taken_paths.update(source.files)

        datasets: dict[DatasetKind, list[Dataset]] = {}
        for (kind, folder), (parts, is_live) in self._parts_by_dataset(new_logs, claims, gathered):
            key = os.path.join(source.path, folder)
            name = _reserve_name(dataset_name(folder, label if has_prefix else None), key, gathered.names[kind])
            run_configs = _configs_for(folder, configs) if configs and kind is RUNS else []
            inputs = parts + [config.hparams for config in run_configs]
            inputs_before, dataset = self._datasets.get((kind, key), ([], None))
            if dataset is None or dataset.name != name or not _are_same(inputs_before, inputs):
                if run_configs:
                    parts = [*parts, RunPart("configs", configs=tuple(run_configs))]
                dataset = kind.assemble(key, name, label if name == "." else name, parts)
            gathered.datasets[kind, key] = inputs, dataset
            datasets.setdefault(kind, []).append(dataset)
            if isinstance(dataset, Run):
                gathered.notes += dataset.notes
            if is_live:
                gathered.live.add(key)
        return _Draft(source, label, datasets, len(logs) - len(new_logs))

    def _parts_by_dataset(
        self, logs: list[FoundFile], claims: _Claims, gathered: _Gathered
    ) -> list[tuple[tuple[DatasetKind, str], tuple[list[Any], bool]]]:
        """Returns the parts of each kind and folder, and whether any is live, in natural order. Adds to `gathered`."""
        live_since = time.monotonic() - LIVE_SECONDS
        parts: dict[tuple[DatasetKind, str], list[Any]] = {}
        live: set[tuple[DatasetKind, str]] = set()
        with_messages: list[FoundFile] = []
        one_of_each_claim = {found.claim_key: found for found in logs}.values()
        # A dataset's parts must be in order of reader, as the first format that has a tag wins it.
        for found in sorted(one_of_each_claim, key=lambda found: (self._reader_ranks[found.reader], found.name)):
            claim = claims[found.claim_key]
            if claim.reader is not found.reader:
                continue
            if claim.problems or claim.failure or claim.notes or claim.preview:
                with_messages.append(found)
            folder = _folder_below(found.folder, found.run_name) if found.run_name else found.folder
            for name, part in claim.parts.items():
                place = found.reader.kind, _folder_below(folder, name) if name else folder
                dataset_parts = parts.setdefault(place, [])
                if part is not None:
                    dataset_parts.append(part)
                if claim.grew_at > live_since and (
                    len(claim.parts) == 1 or claim.part_times.get(name, live_since) > live_since
                ):
                    live.add(place)
        for found in sorted(with_messages, key=lambda found: natural_key(found.folder)):
            claim = claims[found.claim_key]
            gathered.problems += claim.all_problems
            gathered.notes += claim.notes
            if claim.preview:
                gathered.previews.append(claim.preview)
        ordered = sorted(parts, key=lambda place: natural_key(place[1]))
        return [(place, (parts[place], place in live)) for place in ordered]

    def _join(self, drafts: list[_Draft], rules: LoadRules, gathered: _Gathered) -> list[Run]:
        """Replaces launches by the runs that they are joined into, and returns those runs."""
        labels = _source_labels(drafts)
        replaced = self._joiner.joined(list(labels), rules, {run.key: label for run, label in labels.items()})
        _replace_runs(drafts, replaced)
        for pattern in rules.join:
            if drafts and (refusal := self._joiner.refused.get(pattern)):
                gathered.problems.append(Problem(drafts[0].source.path, f"{refusal}; it joins no runs"))
        return [run for run in replaced.values() if run]

    def _summary(self, draft: _Draft) -> tuple[list[Dataset], list[SummaryLine]]:
        datasets = [dataset for group in draft.datasets.values() for dataset in group]
        earlier = self._summaries.get(draft.source.path)
        if earlier and _are_same(earlier[0], datasets):
            return earlier
        return datasets, [line for kind, group in draft.datasets.items() for line in kind.summarise(group)]

    def _source(self, draft: _Draft) -> Source:
        source = draft.source
        datasets, summary = self._summaries[source.path]
        if draft.repeated_files:
            summary = [*summary, SummaryLine("Already open", counted(draft.repeated_files, "file"))]
        return Source(
            source.path,
            draft.label,
            tuple(datasets),
            tuple(summary),
            source.search_stats,
            loading=not source.loaded and not source.is_stopped() and not source.is_given_up,
            cancelled=source.cancelled or source.lacks_memory or (source.paused and not source.loaded),
            kinds=frozenset(kind.name for kind in draft.datasets),
        )


def progress(claims: Collection[OpenClaim]) -> tuple[int, int]:
    """Returns the bytes read and the bytes found."""
    unread = sum(claim.size - claim.position for claim in claims if not (claim.read_through or claim.is_only_listed))
    found = sum(claim.size for claim in claims)
    return found - max(0, unread), found


def _required_file(claim: OpenClaim) -> RequiredFile:
    if claim.source.paused and not claim.read_through:
        return RequiredFile(0.0, True, (Problem(claim.key, _PAUSED),))
    return RequiredFile(claim.position / max(1, claim.size), claim.read_through, claim.all_problems)


def _lack_of_memory(source: OpenSource, claims: _Claims) -> Problem:
    done, found = progress({claims[file.claim_key] for file in source.files.values()})
    where = f" at {100 * done // found}% of {found / 1e6:,.0f} MB" if done < found and found > 1e6 else ""
    return Problem(source.path, f"loading stopped{where}, as memory would run out; the data read so far is kept")


def _source_labels(drafts: list[_Draft]) -> dict[Run, str]:
    return {run: draft.label for draft in drafts for run in draft.datasets.get(RUNS, ()) if isinstance(run, Run)}


def _replace_runs(drafts: list[_Draft], replaced: Mapping[Run, Run | None]) -> None:
    for draft in drafts:
        if replaced and RUNS in draft.datasets:
            runs = (replaced.get(run, run) for run in draft.datasets[RUNS] if isinstance(run, Run))
            draft.datasets[RUNS] = [run for run in runs if run]


def _folder_below(folder: str, name: str) -> str:
    """A part's name may come from a log, so it must not lead out of the claim's folder."""
    words = ["_" if word in ("", ".", "..") else word for word in name.replace("\\", "/").split("/")]
    return "/".join([folder, *words] if folder else words)


def _configs_for(folder: str, configs: Mapping[str, list[ConfigFile]]) -> list[ConfigFile]:
    """Returns the nearest Hydra config, and then the run's own files, or else those of the folder above."""
    inherited, plain = list[ConfigFile](), list[ConfigFile]()
    for level, ancestor in enumerate(self_and_ancestors(folder)):
        here = [config._replace(part=folder[len(ancestor) :].strip("/")) for config in configs.get(ancestor, ())]
        inherited = inherited or [config for config in here if config.is_inherited]
        plain = plain or [config for config in here if not config.is_inherited and level < 2]
    return inherited + plain


def _reserve_name(name: str, key: str, names: set[str]) -> str:
    """Uses the whole path if the name is taken. Prefixes differ, but `a` + `b/c` gives the same name as `a/b` + `c`."""
    if name in names:
        name = dataset_name(key, None)
    names.add(name)
    return name


def _are_same(first: Sequence[object], second: Sequence[object]) -> bool:
    return len(first) == len(second) and all(a is b for a, b in zip(first, second, strict=True))
