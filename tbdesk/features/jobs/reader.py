"""Recognises the text logs of schedulers, jobs and GPUs, and summarises a folder of them."""

from collections.abc import Sequence
from typing import Any

from tbdesk.formats.interface import DatasetKind, GetAnswers
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.single_file import FileReader, SingleFileReader
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted
from tbdesk.storage.compression import plain_name

# Other modules are imported on first use, because a folder of event files does not need them.


def _assemble(key: str, name: str, label: str, parts: Sequence[Any]) -> Any:
    from tbdesk.features.jobs.model import JobFolder

    return JobFolder(key, name, label, parts)


def _summarise(folders: Sequence[Any]) -> list[SummaryLine]:
    from tbdesk.features.jobs.model import GpuLog, IterationLog, JobLog, MemoryTrace
    from tbdesk.model.answers import UnreadFile
    from tbdesk.model.memory_snapshots import MemorySnapshot

    def all_of(kind: type) -> list[Any]:
        return [part for folder in folders for part in folder.of(kind)]

    lines = []
    if logs := [log for folder in folders for log in folder.of(JobLog) if not folder.is_input(log)]:
        detail = f"{sum(map(len, logs)):,}"
        if len(logs) > 1:
            detail += f" in {len(logs):,} logs"
        lines.append(SummaryLine("Jobs", detail, panel="jobs"))
    for kind, label, panel in (
        (IterationLog, "Iteration logs", "throughput"),
        (MemoryTrace, "Memory traces", "memory"),
        (MemorySnapshot, "Memory snapshots", "memory"),
        (GpuLog, "GPU logs", "cpu"),
    ):
        if logs := all_of(kind):
            empty = sum(not len(log) for log in logs)
            detail = f"{len(logs):,} ({empty:,} empty)" if empty else f"{len(logs):,}"
            lines.append(SummaryLine(label, detail, panel=panel))
    if unanswered := [part for part in all_of(UnreadFile) if part.preview]:
        lines.append(SummaryLine("Waiting for an answer", counted(len(unanswered), "table"), is_warning=True))
    return lines


JOBS = DatasetKind("jobs", _assemble, _summarise)


class JobLogReader(SingleFileReader):
    kind = JOBS
    description = "tables of jobs (sacct, SWF, CSV), Salus's job, iteration and memory logs, and nvidia-smi logs"
    uses_answers = True

    def claims_name(self, name: str) -> bool:
        """A job that crashed before its first step has a log that can be recognised only by its name."""
        if "iter." not in name:
            return False
        from tbdesk.features.jobs.formats.salus.grammar import is_iteration_name

        return is_iteration_name(name)

    def claims_text(self, head: Head) -> bool:
        if not head.is_alone and plain_name(head.path).lower().endswith((".json", ".jsonl")):
            return False
        from tbdesk.features.jobs.formats.dialects import recognise

        return recognise(head) is not None

    def open_file(self, path: str, name: str, get_answers: GetAnswers) -> FileReader:
        from tbdesk.features.jobs.formats.dialects import choose
        from tbdesk.features.jobs.formats.notes import ReaderWithNotes
        from tbdesk.formats.lines.reader import LineReader

        return ReaderWithNotes(LineReader(path, get_answers, choose))
