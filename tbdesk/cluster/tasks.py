"""What the workers do. Several tasks may run in one process at once."""

import os
import pickle
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from tbdesk.cluster.outlines import ClaimParts, FormulaOutline, LogChanged, outlined, with_points
from tbdesk.expressions.formulas import ParsedFormulas
from tbdesk.expressions.syntax import Summary
from tbdesk.formats.interface import Claim, ClaimedFile, Reader, ReadTask, Update
from tbdesk.loading.clutter import is_worth_unpacking
from tbdesk.loading.explaining import failure
from tbdesk.model.answers import Answers
from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.patterns import PatternError
from tbdesk.model.problem import reason
from tbdesk.model.run import Kind, Run
from tbdesk.runs.derived.formulas import FormulaInputs, with_formulas
from tbdesk.runs.derived.summaries import summary_value
from tbdesk.runs.export import write_groups, write_table
from tbdesk.runs.facets import Facet
from tbdesk.runs.group_table import GroupTable
from tbdesk.runs.scalar_table import ScalarTable
from tbdesk.storage import locations, volumes
from tbdesk.storage.errors import Unreachable
from tbdesk.storage.output import replacing
from tbdesk.workspace.runs import Grouping

T = TypeVar("T")


class _TaskFailed(Exception):
    """The message continues a sentence that starts with the worker's name."""


class SentClaim(NamedTuple):
    reader: Reader
    claim: Claim
    task: ReadTask
    """Its functions are `never` and `ignore`."""

    @property
    def size(self) -> int:
        return sum(file.status.size for file in self.task.files)


class SentLogs(NamedTuple):
    """What one task reads."""

    claims: Mapping[int, SentClaim]
    sources: Sequence[str]
    answers: Answers
    shared_folder: str
    """A new folder beside the output. It is checked in the first round too, so that a failure comes early."""


class ScalarsFormat(NamedTuple):
    tags: Sequence[str]
    all_points: bool
    wide: bool


def never() -> bool:
    return False


def ignore(*progress: int) -> None:
    pass


def answer_to(payload: bytes, worker: str) -> bytes | str:
    """Runs a pickled task. Returns its pickled result, or a message for the user. May raise ImportError."""
    try:
        return pickle.dumps(pickle.loads(payload)())
    except _TaskFailed as error:
        return f"{worker} {error}"
    except LogChanged as error:
        return f"{error} was replaced or cut short during the export; run the command again"
    except PatternError as error:
        return str(error)
    except (OSError, MemoryError) as error:
        place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
        return f"{worker} failed: {place}{reason(error)}"


def outline_claims(logs: SentLogs) -> dict[int, Update]:
    """Returns all of each claim in one Update. Only one claim's points are held at a time."""
    outlines = {}
    with _access_to(logs):
        for number, claim in logs.claims.items():
            update = _read(claim, logs.answers)
            outlines[number] = update._replace(changed=outlined(number, update.changed))
    return outlines


def for_each_run(
    logs: SentLogs, runs: Sequence[tuple[Run, FormulaInputs]], compute: Callable[[Run, FormulaInputs], T]
) -> dict[str, T]:
    with _access_to(logs):
        parts = _parts_of(logs)
        return {run.key: compute(with_points(run, parts), inputs) for run, inputs in runs}


def outline_formulas(
    parsed: ParsedFormulas, run: Run, inputs: FormulaInputs
) -> tuple[Mapping[str, str], list[dict[str, FormulaOutline]]]:
    """Returns the arguments for `with_formula_outlines`."""
    extended, _ = with_formulas(run, parsed, inputs)
    valid = parsed._replace(errors={})
    return extended.formulas, [
        {
            name: FormulaOutline(Kind.SCALAR, segment.scalars[name].size, valid, inputs)
            for name in extended.formulas
            if name in segment.scalars
        }
        for segment in extended.segments
    ]


def summarise(nodes: Collection[Summary], run: Run, inputs: FormulaInputs) -> dict[Summary, float | None]:
    return {node: summary_value(run, inputs.hparams, node) for node in nodes}


def write_runs(logs: SentLogs, runs: Sequence[Run], form: ScalarsFormat, path: str) -> int:
    """Writes a file in the format of its suffix. Returns the number of superseded points that were left out."""
    with _access_to(logs), replacing(path) as file:
        table = _table_of(logs, runs, form)
        write_table(table, form.wide, os.path.splitext(path)[1], file)
    return table.left_out


def write_run_folders(logs: SentLogs, runs: Sequence[Run], form: ScalarsFormat, folders: Mapping[str, str]) -> int:
    """Like `write_runs`, for the folders of a dataset."""
    from tbdesk.runs.parquet import write_partitions

    with _access_to(logs):
        table = _table_of(logs, runs, form)
        write_partitions(table, form.wide, folders, ignore)
    return table.left_out


def write_statistics_of(
    logs: SentLogs, groups: Sequence[tuple[Facet, Group]], tag_pattern: str, grouping: Grouping, path: str
) -> tuple[int, int]:
    """Returns the table's counts of superseded points, and of steps that were left out."""
    with _access_to(logs), replacing(path) as file:
        parts = _parts_of(logs)
        restored: dict[Facet, list[Group]] = {}
        for facet, (name, members) in groups:
            with_all_points = tuple(GroupMember(with_points(run, parts), owner) for run, owner in members)
            restored.setdefault(facet, []).append(Group(name, with_all_points))
        table = GroupTable(restored, tag_pattern, grouping)
        write_groups(table, os.path.splitext(path)[1], file, ignore)
    return table.superseded, table.left_out


def _table_of(logs: SentLogs, runs: Sequence[Run], form: ScalarsFormat) -> ScalarTable:
    parts = _parts_of(logs)
    return ScalarTable([with_points(run, parts) for run in runs], all_points=form.all_points, tags=form.tags)


def _parts_of(logs: SentLogs) -> dict[int, ClaimParts]:
    return {number: _read(claim, logs.answers).changed for number, claim in logs.claims.items()}


@contextmanager
def _access_to(logs: SentLogs) -> Iterator[None]:
    if not os.path.isdir(logs.shared_folder):
        folder = os.path.dirname(logs.shared_folder)
        raise _TaskFailed(f"cannot see the output's folder {folder}; every worker must have it at the same path")
    paths = [claim.task.files[0].path for claim in logs.claims.values()]
    with ExitStack() as held:
        for source in logs.sources:
            is_remote = locations.is_remote(source)
            start = locations.split(source)[0] if is_remote else source
            if any(path.startswith(start) for path in paths):
                volumes.hold(source)
                held.callback(volumes.release, source)
                with _seeing(source):
                    volumes.update_listing(source, never, partial(is_worth_unpacking, ()))
        yield


@contextmanager
def _seeing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "" if locations.is_remote(path) else "; every worker must have the logs at the same path"
        raise _TaskFailed(f"cannot see {path}: {reason(error)}{advice}") from None


def _present_files(files: Sequence[ClaimedFile]) -> list[ClaimedFile]:
    """Some of a claim's files may come and go, such as a database's -wal file. If all are missing, that is an error."""
    present = []
    for file in files:
        with _seeing(file.path):
            try:
                present.append(file._replace(status=volumes.status(file.path)))
            except FileNotFoundError:
                if not present and file is files[-1]:
                    raise
    return present


def _read(sent: SentClaim, answers: Answers) -> Update:
    files = _present_files(sent.task.files)
    task = sent.task._replace(files=tuple(files))
    cursor = sent.reader.open(sent.claim, lambda: answers)
    parts: dict[str, Any] = dict(sent.reader.unread_parts(files))
    listed_at_first = set(parts)
    update = Update(caught_up=False)
    while not update.caught_up:
        try:
            update = cursor.read(task)
        except (Unreachable, MemoryError, ImportError):
            raise
        except Exception as error:  # As in a session, it concerns only this claim, and what was read is kept.
            update = update._replace(problems=(*update.problems, failure(files[0].path, error)))
            break
        parts.update(update.changed)
        for name in update.removed:
            parts.pop(name, None)
    return update._replace(changed=parts, removed=tuple(listed_at_first - parts.keys()), caught_up=True)
