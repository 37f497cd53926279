"""Names and orders the processes and threads of a Chrome trace."""

from collections.abc import Mapping
from typing import Any

from tbdesk.features.traces.model import TraceThread
from tbdesk.model.text import natural_key


def named_threads(
    codes: Mapping[tuple[str, str], int], values: Mapping[tuple[str, str, str], Any]
) -> tuple[list[TraceThread], dict[int, int]]:
    """Returns the threads in display order, and a map from each thread's code to its index in that list.

    `codes` is keyed by pid and tid. `values` is keyed by the name of a metadata event, and its pid and tid.
    """

    def metadata(name: str, pid: str, tid: str = "") -> Any:
        return values.get((name, pid, tid), "")

    def sort_key(ids: tuple[str, str]) -> Any:
        pid, tid = ids
        ranks = metadata("process_sort_index", pid), metadata("thread_sort_index", pid, tid)
        process_rank, thread_rank = (rank if isinstance(rank, int) else 2**63 for rank in ranks)
        return process_rank, natural_key(pid), thread_rank, natural_key(tid)

    threads: list[TraceThread] = []
    indices = {}
    for pid, tid in sorted(codes, key=sort_key):
        labels = metadata("process_name", pid), metadata("process_labels", pid)
        process = " · ".join(str(label)[:200] for label in labels if label)
        process = process or _name_from_id("Process", pid) or "Other"
        name = str(metadata("thread_name", pid, tid))[:200].strip() or _name_from_id("thread", tid)
        indices[codes[pid, tid]] = len(threads)
        threads.append(TraceThread(process, name, pid, tid))
    return threads, indices


def _name_from_id(noun: str, id_text: str) -> str:
    return f"{noun} {id_text}" if id_text.lstrip("-").isdigit() else id_text
