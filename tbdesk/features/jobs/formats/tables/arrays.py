"""sacct gives all the waiting tasks of a job array one row, with an id such as 700_[2-99%1]."""

import re
from collections.abc import Sequence

from tbdesk.model.text import counted, listed

_ARRAY = re.compile(r"([0-9]{1,15})_\[([^\]%]*)([\]%]?)")
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([1-9][0-9]{0,8}))?)?")
_MAX_NAMED = 5


def without_task_list(job_id: str) -> str:
    """A long list of tasks ends in three dots, which must not be taken for the dot of a step."""
    before, _, rest = job_id.partition("[")
    return before + rest.partition("]")[2]


def arrays_note(ids: Sequence[str]) -> str:
    """Returns an empty text if no id stands for several tasks."""
    arrays = []
    for job_id in ids:
        if match := _ARRAY.match(job_id):
            array, tasks, closing = match.groups()
            is_cut = tasks.endswith("...") or not closing
            count = _task_count(tasks.split(",")[:-1] if is_cut else tasks.split(","))
            if is_cut:
                arrays.append(
                    f"array {array} has over {counted(count, 'task')}"
                    if count
                    else f"array {array} (its list of tasks is cut off)"
                )
            elif count > 1:
                arrays.append(f"array {array} has {count:,} tasks")
    if not arrays:
        return ""
    rows = counted(len(arrays), "row stands", "rows stand")
    return (
        f"{rows} for several tasks that had not started, and such a row counts as one job: {listed(arrays, _MAX_NAMED)}"
    )


def _task_count(parts: Sequence[str]) -> int:
    count = 0
    for part in parts:
        if match := _RANGE.fullmatch(part):
            first, last, stride = match.groups()
            count += len(range(int(first), int(last or first) + 1, int(stride or 1)))
    return count
