"""Assembles the datasets of one source from its claims, and assembles again only those whose claims have changed."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from operator import attrgetter, is_
from typing import Any

from tbdesk.formats.configs.format import ConfigReader
from tbdesk.formats.interface import DatasetKind, Reader
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.companions import self_and_ancestors
from tbdesk.loading.found import FoundFile
from tbdesk.loading.naming import dataset_name, with_known_names
from tbdesk.loading.state import LIVE_SECONDS, OpenClaim, OpenSource
from tbdesk.loading.synced_runs import synced_events_of
from tbdesk.model.pacing import paced
from tbdesk.model.problem import Problem
from tbdesk.model.run import ConfigFile, Run, RunPart
from tbdesk.model.snapshot import Dataset
from tbdesk.model.text import natural_key


class _DatasetEntry:
    """One dataset, and what it is assembled from."""

    __slots__ = ("configs", "dataset", "folder", "index", "inputs", "key", "kind", "known_name", "name", "origins")

    def __init__(self, kind: DatasetKind, folder: str, key: str) -> None:
        self.kind, self.folder, self.key = kind, folder, key
        self.origins: list[tuple[OpenClaim, str]] = []
        """The claim and the name of each part."""
        self.configs: Sequence[ConfigFile] = ()
        self.known_name = ""
        """The name that a tracker has for the run."""
        self.name = ""
        self.index = 0
        """Its position among the source's datasets of its kind."""
        self.inputs: list[Any] = []
        """The objects that `dataset` was made from."""
        self.dataset: Dataset | None = None

    def logged_name(self) -> str:
        """The latest launch that has a name decides."""
        parts = (claim.parts[name] for claim, name in self.origins)
        named = [part.tracked for part in parts if isinstance(part, RunPart) and part.tracked and part.tracked.name]
        return max(named, key=attrgetter("start_time")).name if named else ""

    def logged_project(self) -> str:
        """Returns the project's name, if the run's folder has only the project's id."""
        parts = (claim.parts[name] for claim, name in self.origins)
        tracked = (part.tracked for part in parts if isinstance(part, RunPart) and part.tracked)
        return next((run.project for run in tracked if run.is_below_project_id), "")


class TakenSoFar:
    """What the earlier sources have taken. A file that is in two sources belongs to the first."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self.names: defaultdict[str, set[str]] = defaultdict(set)
        """The names of the datasets of each kind."""


class SourceDatasets:
    """A source's datasets before runs are joined. It is valid while the source lists the same files."""

    def __init__(
        self,
        source: OpenSource,
        label: str,
        has_prefix: bool,
        claims: Mapping[str, OpenClaim],
        reader_ranks: Mapping[Reader, int],
        taken: TakenSoFar,
        earlier: "SourceDatasets | None",
    ) -> None:
        """A dataset of `earlier` is used again if its name and its parts are the same."""
        self.source, self.label = source, label
        self.by_kind: dict[DatasetKind, list[Dataset]] = {}
        self.config_problems: list[Problem] = []
        self.has_synced_runs = False
        """A tracker has copied event files into one of the runs."""
        self._entries: dict[tuple[str, str], _DatasetEntry] = {}
        """By the name of the kind and the folder."""
        self._uses: dict[OpenClaim, dict[str, _DatasetEntry]] = {}
        """The dataset that each part of each claim goes to."""
        self._message_order: dict[OpenClaim, tuple[str, int]] = {}
        self._with_messages: set[OpenClaim] = set()
        self._with_notes: set[_DatasetEntry] = set()
        self._config_claims: set[OpenClaim] = set()

        config_readers = {reader for reader in reader_ranks if isinstance(reader, ConfigReader)}
        logs = {path: found for path, found in source.files.items() if found.reader not in config_readers}
        configs = self._configs_by_folder(sorted(source.files.keys() - logs.keys()), claims)
        new_logs = [found for path, found in logs.items() if path not in taken.paths]
        self.repeated_files = len(logs) - len(new_logs)
        taken.paths.update(source.files)
        self._place_parts(new_logs, claims, reader_ranks)

        paths = self._shown_paths()
        order = {entry: natural_key(path) for entry, path in paced(paths.items())}
        for entry in paced(sorted(paths, key=order.__getitem__)):
            name = dataset_name(paths[entry], label if has_prefix else None)
            entry.name = _reserve_name(name, entry.key, taken.names[entry.kind.name])
            if configs and entry.kind is RUNS:
                entry.configs = _configs_for(entry.folder, configs)
            before = earlier._entries.get((entry.kind.name, entry.folder)) if earlier else None
            if before and before.name == entry.name:
                entry.inputs, entry.dataset = before.inputs, before.dataset
            datasets = self.by_kind.setdefault(entry.kind, [])
            entry.index = len(datasets)
            datasets.append(self._assembled(entry))

    def can_update(self, changed: Collection[OpenClaim]) -> bool:
        """Returns False if a change affects which datasets there are, or may affect many of them."""
        used = [claim for claim in changed if claim in self._uses]
        return (
            self._config_claims.isdisjoint(changed)
            and all(list(claim.parts) == list(self._uses[claim]) for claim in used)
            and all(entry.known_name == entry.logged_name() for claim in used for entry in self._uses[claim].values())
        )

    def update(self, changed: Collection[OpenClaim]) -> None:
        for claim in paced(changed):
            if claim in self._uses:
                self._note_messages(claim)
                for entry in self._uses[claim].values():
                    self.by_kind[entry.kind][entry.index] = self._assembled(entry)

    def claims_with_messages(self) -> list[OpenClaim]:
        def order(claim: OpenClaim) -> tuple[object, int]:
            folder, number = self._message_order[claim]
            return natural_key(folder), number

        return sorted(self._with_messages, key=order)

    def runs_with_notes(self) -> list[Run]:
        entries = sorted(self._with_notes, key=lambda entry: entry.index)
        return [entry.dataset for entry in entries if isinstance(entry.dataset, Run)]

    def live_keys(self, growing: Collection[OpenClaim]) -> Iterator[str]:
        since = time.monotonic() - LIVE_SECONDS
        for claim in growing:
            if claim.grew_at > since:
                for name, entry in self._uses.get(claim, {}).items():
                    if len(claim.parts) == 1 or claim.part_times.get(name, since) > since:
                        yield entry.key

    def _configs_by_folder(self, paths: list[str], claims: Mapping[str, OpenClaim]) -> dict[str, list[ConfigFile]]:
        """Hyperparameters belong to every source that has them."""
        configs: defaultdict[str, list[ConfigFile]] = defaultdict(list)
        for path in paced(paths):
            claim = claims[path]
            configs[self.source.files[path].folder] += [
                part for part in claim.parts.values() if isinstance(part, ConfigFile)
            ]
            self.config_problems += claim.all_problems
            self._config_claims.add(claim)
        return configs

    def _place_parts(
        self, logs: list[FoundFile], claims: Mapping[str, OpenClaim], reader_ranks: Mapping[Reader, int]
    ) -> None:
        prefix = os.path.join(self.source.path, "")
        one_of_each_claim = {found.claim_key: found for found in logs}.values()
        # A dataset's parts must be in order of reader, as the first format that has a tag wins it.
        in_order = sorted(one_of_each_claim, key=lambda found: (reader_ranks[found.reader], found.name))
        for number, found in enumerate(paced(in_order)):
            claim, kind = claims[found.claim_key], found.reader.kind
            if claim.reader is not found.reader:
                continue
            self._message_order[claim] = found.folder, number
            self._note_messages(claim)
            uses = self._uses[claim] = {}
            claim_folder = run_folder(found)
            for name in claim.parts:
                folder = _folder_below(claim_folder, name) if name else claim_folder
                entry = self._entries.get((kind.name, folder))
                if entry is None:
                    entry = self._entries[kind.name, folder] = _DatasetEntry(kind, folder, prefix + folder)
                entry.origins.append((claim, name))
                uses[name] = entry

    def _shown_paths(self) -> dict[_DatasetEntry, str]:
        """Returns the path below the source that each dataset is named after."""
        runs = [entry for entry in self._entries.values() if entry.kind is RUNS]
        for entry in paced(runs):
            entry.known_name = entry.logged_name()
        projects = {entry.folder: entry.logged_project() for entry in paced(runs) if entry.known_name}
        renamed = with_known_names({entry.folder: entry.known_name for entry in runs}, projects)
        return {entry: renamed[entry.folder] if entry.known_name else entry.folder for entry in self._entries.values()}

    def _note_messages(self, claim: OpenClaim) -> None:
        if claim.problems or claim.failure or claim.notes or claim.preview:
            self._with_messages.add(claim)
        else:
            self._with_messages.discard(claim)

    def _assembled(self, entry: _DatasetEntry) -> Dataset:
        parts = [part for claim, name in entry.origins if (part := claim.parts[name]) is not None]
        inputs = parts + [config.hparams for config in entry.configs] if entry.configs else parts
        if entry.dataset is None or not are_same(entry.inputs, inputs):
            if entry.configs:
                parts = [*parts, RunPart("configs", configs=tuple(entry.configs))]
            entry.inputs = inputs
            label = self.label if entry.name == "." else entry.name
            entry.dataset = entry.kind.assemble(entry.key, entry.name, label, parts)
        if isinstance(entry.dataset, Run) and entry.dataset.tracked and synced_events_of(entry.dataset):
            self.has_synced_runs = True
        if isinstance(entry.dataset, Run) and entry.dataset.notes:
            self._with_notes.add(entry)
        else:
            self._with_notes.discard(entry)
        return entry.dataset


def run_folder(found: FoundFile) -> str:
    """Returns the path, below the source, of the dataset that the file belongs to."""
    return _folder_below(found.folder, found.run_name) if found.run_name else found.folder


def are_same(first: Sequence[object], second: Sequence[object]) -> bool:
    return len(first) == len(second) and all(map(is_, first, second))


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
