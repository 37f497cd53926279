"""Which colour each running job has."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.palette import HUES
from tbdesk.features.jobs.analysis.groups import labels_of
from tbdesk.features.jobs.analysis.schedules import Schedule
from tbdesk.features.jobs.options import Colouring
from tbdesk.model.categories import CategoryColumn
from tbdesk.model.text import natural_key

_MAX_COUNTED = 1000
_STATE_SLOTS = {"RUNNING": 0, "CANCELLED": 1, "COMPLETED": 2, "FINISHED": 2, "SUCCEEDED": 2, "TIMEOUT": 3, "FAILED": 5}


class JobColours(NamedTuple):
    slots: NDArray[np.uint8]
    swatches: tuple[tuple[str, int], ...]
    is_by_job: bool = False


def colours(schedules: Sequence[Schedule], colouring: str) -> list[JobColours]:
    """The most common labels each get a hue, which is the same in every policy. All other labels share one grey."""
    if colouring == Colouring.JOB:
        return [_by_job(schedule) for schedule in schedules]
    pairs = [(schedule, labels_of(schedule.log, colouring)) for schedule in schedules]
    counts: Counter[str] = Counter()
    for schedule, labels in pairs:
        if labels:
            sizes = np.bincount(labels.codes[~np.isnan(schedule.log.start)], minlength=len(labels.names))
            most_common = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_COUNTED]).tolist()
            counts.update({labels.names[code]: int(sizes[code]) for code in most_common if code and sizes[code]})
    slots = slots_for([name for name, _ in counts.most_common(HUES)], colouring)
    return [_by_label(schedule, labels, colouring, slots) for schedule, labels in pairs]


def slots_for(names: Sequence[str], field: str) -> dict[str, int]:
    """Gives each of at most HUES labels a hue. The usual states always get the same ones."""
    names = sorted(names, key=natural_key)
    reserved = {_STATE_SLOTS[name]: name for name in names if field == Colouring.STATE and name in _STATE_SLOTS}
    free = (slot for slot in range(HUES) if slot not in reserved)
    slots = {name: slot for slot, name in reserved.items()}
    for name in names:
        if name not in slots:
            slots[name] = next(free)
    return slots


def _by_job(schedule: Schedule) -> JobColours:
    numbers = np.where(schedule.identities < 0, -1 - schedule.identities, schedule.identities)
    return JobColours((numbers % HUES).astype(np.uint8), (("Running (any colour)", 0),), is_by_job=True)


def _by_label(schedule: Schedule, labels: CategoryColumn | None, colouring: str, slots: dict[str, int]) -> JobColours:
    if not labels:
        return JobColours(np.full(len(schedule.rows), HUES, np.uint8), ((f"Running (no {colouring} is logged)", HUES),))
    job_slots = np.array([slots.get(name, HUES) for name in labels.names], np.uint8)[labels.codes[schedule.rows]]
    used = np.bincount(job_slots[~np.isnan(schedule.start)], minlength=HUES + 1)
    entries = [*sorted(slots.items(), key=lambda entry: natural_key(entry[0])), ("Other", HUES)]
    return JobColours(job_slots, tuple(entry for entry in entries if used[entry[1]]))
