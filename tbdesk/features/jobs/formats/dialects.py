"""Chooses the parser for a text log. Parsers need NumPy, so recognising a file does not import them."""

from enum import Enum, auto

from tbdesk.features.jobs.formats.gpu.recognition import GpuTable, find_gpu_table
from tbdesk.features.jobs.formats.salus import grammar
from tbdesk.features.jobs.formats.tables.recognition import JobTable, find_table, is_swf
from tbdesk.features.jobs.model import SchedulerLog
from tbdesk.formats.lines.parser import Head, LineParser
from tbdesk.model.answers import UnreadFile


class Dialect(Enum):
    JOB_LOG = auto()
    ITERATIONS = auto()
    MEMORY = auto()
    SWF = auto()


def recognise(head: Head) -> Dialect | GpuTable | JobTable | SchedulerLog | UnreadFile | None:
    if grammar.is_job_log(head):
        return Dialect.JOB_LOG
    if grammar.is_iteration_log(head):
        return Dialect.ITERATIONS
    if policy := grammar.scheduler_policy(head):
        return SchedulerLog(head.path, policy)
    table = find_gpu_table(head) or find_table(head)
    if table and not isinstance(table, UnreadFile):
        return table
    if grammar.is_memory_trace(head):
        return Dialect.MEMORY
    return Dialect.SWF if is_swf(head) else table


def choose(head: Head) -> LineParser | SchedulerLog | UnreadFile:
    from tbdesk.features.jobs.formats.gpu.parser import GpuParser
    from tbdesk.features.jobs.formats.salus import iterations, job_log, memory
    from tbdesk.features.jobs.formats.tables import sacct, swf, table

    dialect = recognise(head)
    match dialect:
        case Dialect.JOB_LOG:
            return job_log.JobLogParser(head.path)
        case Dialect.ITERATIONS:
            return iterations.IterationParser(head.path)
        case Dialect.MEMORY:
            return memory.MemoryParser(head.path)
        case Dialect.SWF:
            return swf.SwfParser(head)
        case GpuTable():
            return GpuParser(head, dialect)
        case JobTable():
            return sacct.SacctParser(dialect) if dialect.is_sacct else table.JobTableParser(dialect)
    if dialect:
        return dialect
    return UnreadFile(head.path, "it is no longer in a format that tbdesk knows" if head.text.strip() else "")
