"""How the text logs of schedulers, jobs and GPUs are recognised, and how a folder of them is summed up."""

from collections.abc import Sequence
from typing import Any

from tbdesk.formats.interface import FileReader, Format, GetAnswers
from tbdesk.formats.lines.parser import Head
from tbdesk.model.snapshot import SummaryLine
from tbdesk.model.text import counted

# The rest is imported when first needed, which a folder of event files never does.


def _claims_name(name: str) -> bool:
    """A job that died before its first step has a log with nothing to know it by."""
    if "iter." not in name:
        return False
    from tbdesk.features.jobs.formats.salus.grammar import is_iteration_name

    return is_iteration_name(name)


def _claims_text(head: Head) -> bool:
    from tbdesk.features.jobs.formats.dialects import recognise

    return recognise(head) is not None


def _reader(path: str, name: str, get_answers: GetAnswers) -> FileReader:
    from tbdesk.features.jobs.formats.dialects import choose
    from tbdesk.formats.lines.reader import LineReader

    return LineReader(path, get_answers, choose)


def _assemble(key: str, name: str, label: str, parts: Sequence[Any]) -> Any:
    from tbdesk.features.jobs.model import JobFolder

    return JobFolder(key, name, label, parts)


def _describe(folders: Sequence[Any]) -> list[SummaryLine]:
    from tbdesk.features.jobs.model import GpuLog, IterationLog, JobLog, MemoryTrace
    from tbdesk.model.answers import UnreadFile

    def all_of(kind: type) -> list[Any]:
        return [part for folder in folders for part in folder.of(kind)]

    findings = []
    if logs := [log for folder in folders for log in folder.of(JobLog) if not folder.is_input(log)]:
        detail = f"{sum(map(len, logs)):,}" + f" in {len(logs):,} logs" * (len(logs) > 1)
        findings.append(SummaryLine("Jobs", detail, panel="jobs"))
    for kind, label, panel in (
        (IterationLog, "Iteration logs", "throughput"),
        (MemoryTrace, "Memory traces", "memory"),
        (GpuLog, "GPU logs", "cpu"),
    ):
        if logs := all_of(kind):
            empty = sum(not len(log) for log in logs)
            findings.append(SummaryLine(label, f"{len(logs):,}" + f" ({empty:,} empty)" * bool(empty), panel=panel))
    if asking := [part for part in all_of(UnreadFile) if part.form]:
        findings.append(SummaryLine("Waiting for an answer", counted(len(asking), "table"), alarming=True))
    return findings


JOB_LOGS = Format(
    description="tables of jobs (sacct, SWF, CSV), Salus's job, iteration and memory logs, and nvidia-smi logs",
    claims_name=_claims_name,
    claims_content=lambda head: False,
    claims_text=_claims_text,
    reader=_reader,
    assemble=_assemble,
    describe=_describe,
)
