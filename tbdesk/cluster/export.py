"""The client's side of an export on a cluster. It searches the folders, but reads no log of a run."""

import copy
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import BinaryIO, TypeVar

from tbdesk.cluster import tasks
from tbdesk.cluster.connection import Cluster
from tbdesk.cluster.outlines import claims_of
from tbdesk.cluster.tasks import ScalarsFormat, SentClaim, SentLogs
from tbdesk.formats.configs.format import ConfigReader
from tbdesk.formats.interface import Claim, GetAnswers, Reader, ReadTask, Update
from tbdesk.formats.run_parts import RUNS
from tbdesk.loading.session import Session
from tbdesk.model.answers import Answers
from tbdesk.model.groups import Group
from tbdesk.model.run import Run
from tbdesk.runs.derived.formulas import FormulaInputs
from tbdesk.runs.export import column_names
from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.tables.files import join_files

T = TypeVar("T")
Report = Callable[[int, int], None]

_MAX_TASK_BYTES = 256 << 20
_TASKS_PER_THREAD = 4
_MIN_TASKS = 16  # Workers may join later.
_BYTES_PER_CLAIM = 256 << 10  # Opening a file costs about as much as reading this much.


class _OutlineCursor:
    """Gives nothing until a worker has read its claim, and then gives the outline."""

    def __init__(self, reader: Reader, claim: Claim) -> None:
        self.sent: SentClaim | None = None
        self.outline = Update()
        self._reader = reader
        self._claim = claim

    def read(self, task: ReadTask) -> Update:
        if self.sent is None:
            plain_task = task._replace(should_pause=tasks.never, report=tasks.ignore)
            self.sent = SentClaim(self._reader, self._claim, plain_task)
        return self.outline


class ClusterExport:
    """Every method that uses the workers raises ClusterError."""

    def __init__(self, cluster: Cluster, shared_folder: str) -> None:
        """`shared_folder` is an empty folder that the workers can write to."""
        self._cluster = cluster
        self._shared_folder = shared_folder
        self._cursors: list[_OutlineCursor] = []
        self._get_answers: GetAnswers = Answers
        self._claims: list[SentClaim] = []
        self._sources: list[str] = []

    def stand_ins(self, readers: Sequence[Reader]) -> list[Reader]:
        """Returns readers that claim the same files, but leave the reading of runs to `read`."""
        return [
            self._stand_in(reader) if reader.kind is RUNS and not isinstance(reader, ConfigReader) else reader
            for reader in readers
        ]

    def read(self, session: Session, report: Report) -> None:
        """Takes a session with the stand-ins. When it next finishes, its runs are outlines."""
        self._sources = [source.path for source in session.finish().sources]
        cursors = [cursor for cursor in self._cursors if cursor.sent]
        claims = [cursor.sent for cursor in cursors if cursor.sent]
        # The claims that were found early got only the size that their source had by then.
        size = max((claim.task.cached_source_size for claim in claims), default=0)
        self._claims = [claim._replace(task=claim.task._replace(cached_source_size=size)) for claim in claims]
        batches = self._batches([(number, {number}) for number in range(len(cursors))])
        for outlines in self._cluster.run([partial(tasks.outline_claims, logs) for logs, _ in batches], report):
            for number, outline in outlines.items():
                cursors[number].outline = outline
        session.reread_tables()

    def for_each_run(
        self, runs: Sequence[Run], inputs: Mapping[str, FormulaInputs], compute: Callable[[Run, FormulaInputs], T]
    ) -> dict[str, T]:
        """Has the workers call `compute` on each run with its points. Returns the results by the runs' keys."""
        batches = self._batches([((run, inputs[run.key]), claims_of(run)) for run in runs])
        work = [partial(tasks.for_each_run, *batch, compute) for batch in batches]
        return {key: result for found in self._cluster.run(work, tasks.ignore) for key, result in found.items()}

    def write_table(self, table: ScalarTable, wide: bool, suffix: str, file: BinaryIO, report: Report) -> None:
        form = ScalarsFormat(table.tags, table.all_points, wide)
        batches = list(self._batches_of_runs(table.runs, table.tags))
        paths = self._piece_paths(len(batches), suffix)
        work = [partial(tasks.write_runs, *batch, form, path) for batch, path in zip(batches, paths, strict=True)]
        table.left_out += sum(self._cluster.run(work, report))
        join_files(paths, column_names(table, wide), suffix, file)

    def write_partitions(self, table: ScalarTable, wide: bool, folders: Mapping[str, str], report: Report) -> None:
        form = ScalarsFormat(table.tags, table.all_points, wide)
        work = [
            partial(tasks.write_run_folders, logs, runs, form, {run.name: folders[run.name] for run in runs})
            for logs, runs in self._batches_of_runs(table.runs, table.tags)
        ]
        table.left_out += sum(self._cluster.run(work, report))

    def write_groups(self, table: GroupTable, tag_pattern: str, suffix: str, file: BinaryIO, report: Report) -> None:
        """One worker computes all of a group's runs in a facet."""
        tags = frozenset(tag for *_, tag in table.series)
        needs = []
        for (facet, name), members in {(facet, group.name): group.members for facet, group, _ in table.series}.items():
            with_tags = tuple(member for member in members if not tags.isdisjoint(member.run.scalar_tags))
            claims = {claim for run, _ in with_tags for claim in claims_of(run)}
            needs.append(((facet, Group(name, with_tags)), claims))
        batches = list(self._batches(needs))
        paths = self._piece_paths(len(batches), suffix)
        work = [
            partial(tasks.write_statistics_of, logs, groups, tag_pattern, table.grouping, path)
            for (logs, groups), path in zip(batches, paths, strict=True)
        ]
        for superseded, left_out in self._cluster.run(work, report):
            table.superseded += superseded
            table.left_out += left_out
        join_files(paths, table.columns, suffix, file)

    def _stand_in(self, reader: Reader) -> Reader:
        def open_claim(claim: Claim, get_answers: GetAnswers) -> _OutlineCursor:
            cursor = _OutlineCursor(reader, claim)
            self._cursors.append(cursor)
            self._get_answers = get_answers
            return cursor

        # The search tells readers apart by their class, so a wrapper would not do.
        stand_in = copy.copy(reader)
        vars(stand_in).update(open=open_claim, uses_answers=True)  # The latter makes `reread_tables` apply to it.
        return stand_in

    def _piece_paths(self, count: int, suffix: str) -> list[str]:
        return [os.path.join(self._shared_folder, f"{number}{suffix}") for number in range(count)]

    def _batches_of_runs(self, runs: Sequence[Run], tags: Sequence[str]) -> Iterator[tuple[SentLogs, list[Run]]]:
        wanted = frozenset(tags)
        return self._batches([(run, claims_of(run)) for run in runs if not wanted.isdisjoint(run.scalar_tags)])

    def _batches(self, needs: Sequence[tuple[T, set[int]]]) -> Iterator[tuple[SentLogs, list[T]]]:
        """Takes items with the claims that each needs, and keeps their order. Items that share a file stay together."""
        total = self._cost({number for _, numbers in needs for number in numbers})
        limit = min(_MAX_TASK_BYTES, total // max(_MIN_TASKS, _TASKS_PER_THREAD * self._cluster.threads()))
        items: list[T] = []
        claims: set[int] = set()
        cost = 0
        for item, numbers in needs:
            if items and cost >= limit and not numbers <= claims:
                yield self._logs(claims), items
                items, claims, cost = [], set(), 0
            cost += self._cost(numbers - claims)
            claims |= numbers
            items.append(item)
        if items:
            yield self._logs(claims), items

    def _cost(self, numbers: set[int]) -> int:
        return sum(self._claims[number].size + _BYTES_PER_CLAIM for number in numbers)

    def _logs(self, numbers: set[int]) -> SentLogs:
        claims = {number: self._claims[number] for number in sorted(numbers)}
        return SentLogs(claims, self._sources, self._get_answers(), self._shared_folder)
