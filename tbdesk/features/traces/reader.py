"""Recognises traces by their first few kilobytes, and reads one when it is required."""

import re
from collections.abc import Mapping, Sequence

from tbdesk.features.traces.files import XSPACE, TraceFile, TraceFolder, known_ranks
from tbdesk.formats.interface import (
    SNIFF_SIZE,
    Claim,
    ClaimedFile,
    Cursor,
    DatasetKind,
    GetAnswers,
    Reader,
    ReadTask,
    Update,
)
from tbdesk.formats.lines.source import read_head
from tbdesk.model.problem import Note, Problem
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import encodable
from tbdesk.storage import volumes
from tbdesk.storage.compression import plain_name

_EVENTS = re.compile(
    r'"traceEvents"\s*:\s*\[|"schemaVersion"\s*:\s*[0-9]+\s*,\s*"(?:deviceProperties|distributedInfo)"'
)
_RANK_KEY = b'"distributedInfo"'
_ARRAY = re.compile(r"\[\s*\{")
_PHASE, _TIME_OR_PID = re.compile(r'"ph"\s*:\s*"[A-Za-z]"'), re.compile(r'"(?:ts|pid)"\s*:')


def _unread(file: ClaimedFile) -> TraceFile:
    return TraceFile(file.path, encodable(file.name), file.status.size, file.status.modified_ns, rank=file.hint)


class _TraceCursor:
    """Reads the whole trace in one turn, since nothing can be shown before all spans are laid out."""

    def __init__(self, chunk_size: int | None) -> None:
        self._chunk_size = chunk_size

    def read(self, task: ReadTask) -> Update:
        from tbdesk.features.traces.analysis.trace import load_trace
        from tbdesk.features.traces.model import TraceError
        from tbdesk.features.traces.ranks.summary import summarise_rank

        file = _unread(task.files[0])
        try:
            trace = load_trace(file, task.report, self._chunk_size)
        except TraceError as error:
            return Update({"": file}, problems=(Problem(file.path, f"cannot be read: {error}"),))
        problems = tuple(Problem(file.path, message) for message in trace.raw.problems)
        notes = tuple(Note(file.path, message) for message in trace.raw.notes)
        rank_summary = summarise_rank(trace, trace.raw.rank) if trace.raw.rank else None
        file = file._replace(trace=trace, rank_summary=rank_summary)
        return Update({"": file}, problems=problems, notes=notes, position=file.size)


def _summarise(folders: Sequence[TraceFolder]) -> list[SummaryLine]:
    lines = [SummaryLine("Traces", f"{sum(len(folder.files) for folder in folders):,}", panel="trace")]
    if len(ranks := known_ranks(folders)) > 1:
        lines.append(SummaryLine("Ranks", f"{len(ranks):,}", panel="ranks"))
    return lines


class TraceReader(Reader):
    kind = DatasetKind("traces", TraceFolder, _summarise)
    description = "profiler traces (Chrome trace JSON, *.xplane.pb)"
    name_decides = True

    def __init__(self, chunk_size: int | None = None) -> None:
        """`chunk_size` is passed on to `load_trace`."""
        self._chunk_size = chunk_size

    def claim_file(self, name: str) -> Claim:
        return Claim((name,), on_demand=True)

    def claims_name(self, name: str) -> bool:
        return name.endswith(XSPACE)

    def claims_json(self, head: bytes) -> bool:
        text = head.decode("latin-1").lstrip()
        if text.startswith("{"):
            return _EVENTS.search(text) is not None
        return bool(_ARRAY.match(text) and _PHASE.search(text, 0, 4000) and _TIME_OR_PID.search(text, 0, 4000))

    def hint_for(self, path: str) -> int | None:
        """Returns the file's rank. PyTorch writes it first, and a script that adds it later usually puts it last."""
        text = read_head(path, SNIFF_SIZE)
        has_cheap_end = plain_name(path) == path and volumes.is_on_disk(path)
        if _RANK_KEY not in text and len(text) >= SNIFF_SIZE and has_cheap_end:
            with volumes.open_file(path) as file:
                file.seek(max(0, volumes.status(path).size - SNIFF_SIZE))
                text = file.read(SNIFF_SIZE) or b""
        if _RANK_KEY not in text:
            return None
        from tbdesk.features.traces.formats.distributed import rank_in

        rank = rank_in(text)
        return rank.number if rank else None

    def unread_parts(self, files: Sequence[ClaimedFile]) -> Mapping[str, TraceFile]:
        return {"": _unread(files[0])}

    def open(self, claim: Claim, get_answers: GetAnswers) -> Cursor:
        return _TraceCursor(self._chunk_size)
