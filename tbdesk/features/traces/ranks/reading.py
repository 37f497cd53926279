"""Reads the ranks a few at a time, and keeps only their summaries."""

from collections.abc import Callable, Iterable, Mapping

from tbdesk.features.traces.files import XSPACE, TraceFile, traces_in
from tbdesk.features.traces.ranks.run import SummarisedFile
from tbdesk.loading.session import Session
from tbdesk.model.snapshot import Snapshot
from tbdesk.storage.compression import plain_name

_MAX_BYTES_AT_ONCE = 16 << 20
"""Small files are read together. Large ones are not, as two threads that parse only slow each other down."""
_MAX_FILES_AT_ONCE = 32
_PACKING_FACTOR = 25
"""About how much a compressed trace grows when it is unpacked."""


def possible_ranks(snapshot: Snapshot) -> dict[str, TraceFile]:
    return {name: file for name, file in traces_in(snapshot).items() if not file.name.endswith(XSPACE)}


def next_batch(files: Iterable[TraceFile]) -> list[TraceFile]:
    """Returns the first files, as many as may be in memory together."""
    batch: list[TraceFile] = []
    size = 0
    for file in files:
        size += file.size if plain_name(file.name) == file.name else file.size * _PACKING_FACTOR
        if batch and (size > _MAX_BYTES_AT_ONCE or len(batch) == _MAX_FILES_AT_ONCE):
            break
        batch.append(file)
    return batch


def summarised(file: TraceFile) -> SummarisedFile:
    """`file` must have been read, or have failed."""
    return SummarisedFile(file.path, file.rank_summary, is_readable=file.trace is not None)


def read_ranks(
    session: Session, files: Mapping[str, TraceFile], report: Callable[[int, int], None] = lambda done, total: None
) -> dict[str, SummarisedFile]:
    """For a session that is not following. Its next snapshot lists the problems and notes of these files."""
    waiting = {file.path: file for file in files.values()}
    by_path = {path: SummarisedFile(path, None, is_readable=False) for path in waiting}
    while batch := next_batch(waiting.values()):
        report(len(by_path) - len(waiting), len(by_path))
        paths = {waiting.pop(file.path).path for file in batch}
        session.require(paths)
        by_path |= {file.path: summarised(file) for file in traces_in(session.finish()).values() if file.path in paths}
    session.require([])
    return {name: by_path[file.path] for name, file in files.items()}
