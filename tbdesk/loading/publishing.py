"""Builds snapshots from a session's state. A snapshot costs the claims that have changed since the last one."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeVar

from tbdesk.formats.interface import DatasetKind, Reader
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.datasets import SourceDatasets, TakenSoFar, are_same
from tbdesk.loading.hparam_runs import merged_hparam_runs
from tbdesk.loading.joining import RunJoiner
from tbdesk.loading.naming import shortest_endings
from tbdesk.loading.reading import ClaimTracker
from tbdesk.loading.state import OpenClaim, OpenSource
from tbdesk.loading.synced_runs import SyncedRunMerger
from tbdesk.model.growth import has_only_grown, replaced_positions
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.previews import FilePreview
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import Run
from tbdesk.model.snapshot import Dataset, RequiredFile, Snapshot, Source, SummaryLine
from tbdesk.model.text import counted
from tbdesk.storage.locations import is_remote, with_slashes

_NOT_ANSWERING = "has not answered for some time, so its data may be incomplete"
_PAUSED = "is not downloaded while following is paused"

_Claims = Mapping[str, OpenClaim]

_Message = TypeVar("_Message", Problem, Note)


class _Draft(NamedTuple):
    """A source's datasets, in which runs may still be joined."""

    assembled: SourceDatasets
    datasets: dict[DatasetKind, list[Dataset]]


class _SourceContents(NamedTuple):
    datasets: tuple[Dataset, ...]
    summary: tuple[SummaryLine, ...]
    outline: object


class _Gathered:
    """What one snapshot has gathered so far, over all sources."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.notes: list[Note] = []
        self.previews: list[FilePreview] = []
        self.live: set[str] = set()


def _with_url_slashes(message: _Message) -> _Message:
    return message._replace(path=with_slashes(message.path)) if is_remote(message.path) else message


class SnapshotBuilder:
    def __init__(self, reader_ranks: Mapping[Reader, int], merge_hparam_runs: bool = False) -> None:
        self._merge_hparam_runs = merge_hparam_runs
        self._reader_ranks = reader_ranks
        self._assembled: list[SourceDatasets] = []
        self._versions: object = None
        """Which files and claims there were when `_assembled` was made."""
        self._contents: dict[str, _SourceContents] = {}
        self._joiner = RunJoiner()
        self._merger = SyncedRunMerger()

    def snapshot(self, sources: Sequence[OpenSource], tracker: ClaimTracker, rules: LoadRules) -> Snapshot:
        claims = tracker.by_key
        self._assemble(sources, tracker)
        gathered = _Gathered()
        for assembled in self._assembled:
            _gather(assembled, tracker, gathered)
        drafts = [_Draft(assembled, dict(assembled.by_kind)) for assembled in self._assembled]
        if any(assembled.has_synced_runs for assembled in self._assembled):
            _replace_runs(drafts, self._merger.merged(list(_source_labels(drafts))))
        if self._merge_hparam_runs:
            _replace_runs(drafts, merged_hparam_runs(list(_source_labels(drafts)), gathered.notes))
        for run in self._join(drafts, rules, gathered):
            if not gathered.live.isdisjoint(run.members):
                gathered.live.add(run.key)
        self._contents = {draft.assembled.source.path: self._contents_of(draft) for draft in drafts}
        return Snapshot(
            tuple(map(self._source, drafts)),
            tuple(dict.fromkeys(map(_with_url_slashes, gathered.problems))),
            *progress(claims.values()),
            frozenset(gathered.live),
            tracker.changed_at,
            {claim.key: _required_file(claim) for claim in filter(attrgetter("is_required"), claims.values())},
            tuple(dict.fromkeys(map(_with_url_slashes, gathered.notes))),
            tuple(gathered.previews),
        )

    def _assemble(self, sources: Sequence[OpenSource], tracker: ClaimTracker) -> None:
        changed = tracker.take_changed_claims()
        versions = [(source, source.files_version) for source in sources], tracker.claims_version
        is_same_layout = versions == self._versions
        self._versions = None  # If a reader's code raises an error below, the next call starts afresh.
        if is_same_layout and all(assembled.can_update(changed) for assembled in self._assembled):
            for assembled in self._assembled:
                assembled.update(changed)
        else:
            earlier = {assembled.source: assembled for assembled in self._assembled}
            labels = shortest_endings([source.path for source in sources])
            taken, has_prefix = TakenSoFar(), len(sources) > 1
            self._assembled = [
                SourceDatasets(
                    source, label, has_prefix, tracker.by_key, self._reader_ranks, taken, earlier.get(source)
                )
                for source, label in zip(sources, labels, strict=True)
            ]
        self._versions = versions

    def _join(self, drafts: list[_Draft], rules: LoadRules, gathered: _Gathered) -> list[Run]:
        """Replaces launches by the runs that they are joined into, and returns those runs."""
        labels = _source_labels(drafts) if rules.join or rules.joined else {}
        replaced = self._joiner.joined(list(labels), rules, {run.key: label for run, label in labels.items()})
        _replace_runs(drafts, replaced)
        for pattern in rules.join:
            if drafts and (refusal := self._joiner.refused.get(pattern)):
                gathered.problems.append(Problem(drafts[0].assembled.source.path, f"{refusal}; it joins no runs"))
        return [run for run in replaced.values() if run]

    def _contents_of(self, draft: _Draft) -> _SourceContents:
        datasets = tuple(chain.from_iterable(draft.datasets.values()))
        earlier = self._contents.get(draft.assembled.source.path)
        if earlier and are_same(earlier.datasets, datasets):
            return earlier
        if earlier and len(earlier.datasets) == len(datasets):
            positions = replaced_positions(earlier.datasets, datasets)
            if all(has_only_grown(earlier.datasets[position], datasets[position]) for position in positions):
                return earlier._replace(datasets=datasets)
        summary = tuple(line for kind, group in draft.datasets.items() for line in kind.summarise(group))
        return _SourceContents(datasets, summary, outline=object())

    def _source(self, draft: _Draft) -> Source:
        source = draft.assembled.source
        datasets, summary, outline = self._contents[source.path]
        if repeated := draft.assembled.repeated_files:
            summary = (*summary, SummaryLine("Already open", counted(repeated, "file")))
        return Source(
            source.path,
            draft.assembled.label,
            datasets,
            summary,
            source.search_stats,
            loading=not source.loaded and not source.is_stopped() and not source.is_given_up,
            cancelled=source.cancelled or source.lacks_memory or (source.paused and not source.loaded),
            kinds=frozenset(kind.name for kind in draft.datasets),
            outline=outline,
        )


def _gather(assembled: SourceDatasets, tracker: ClaimTracker, gathered: _Gathered) -> None:
    source = assembled.source
    if source.is_silent:
        gathered.problems.append(Problem(source.path, _NOT_ANSWERING))
    gathered.problems += source.problems
    gathered.notes += source.notes
    if source.lacks_memory:
        gathered.problems.append(_lack_of_memory(source, tracker.by_key))
    gathered.problems += assembled.config_problems
    for claim in assembled.claims_with_messages():
        gathered.problems += claim.all_problems
        gathered.notes += claim.notes
        if claim.preview:
            gathered.previews.append(claim.preview)
    for run in assembled.runs_with_notes():
        gathered.notes += run.notes
    gathered.live.update(assembled.live_keys(tracker.growing))


def progress(claims: Collection[OpenClaim]) -> tuple[int, int]:
    """Returns the bytes read and the bytes found."""
    unread = sum(claim.size - claim.position for claim in claims if not (claim.read_through or claim.is_only_listed))
    found = sum(map(attrgetter("size"), claims))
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
    return {
        run: draft.assembled.label for draft in drafts for run in draft.datasets.get(RUNS, ()) if isinstance(run, Run)
    }


def _replace_runs(drafts: list[_Draft], replaced: Mapping[Run, Run | None]) -> None:
    for draft in drafts:
        if replaced and RUNS in draft.datasets:
            runs = (replaced.get(run, run) for run in draft.datasets[RUNS] if isinstance(run, Run))
            draft.datasets[RUNS] = [run for run in runs if run]
