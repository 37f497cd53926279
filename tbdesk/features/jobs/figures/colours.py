"""Which colour each running job has."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.palette import HUES
from tbdesk.features.jobs.analysis.schedules import Schedule
from tbdesk.features.jobs.figures.fields import labels_of
from tbdesk.features.jobs.options import Colouring
from tbdesk.model.text import natural_key

_STATE_SLOTS = {"RUNNING": 0, "CANCELLED": 1, "COMPLETED": 2, "FINISHED": 2, "SUCCEEDED": 2, "TIMEOUT": 3, "FAILED": 5}


class JobColours(NamedTuple):
    slots: NDArray[np.uint8]
    swatches: tuple[tuple[str, int], ...]
    is_by_job: bool = False


def colours(schedules: Sequence[Schedule], colouring: Colouring) -> list[JobColours]:
    """The most common labels each get a hue, which is the same in every policy. All other labels share one grey."""
    if colouring is Colouring.JOB:
        return [_by_job(schedule) for schedule in schedules]
    counts: Counter[str] = Counter()
    for schedule in schedules:
        if labels := labels_of(schedule.log, colouring):
            sizes = np.bincount(labels.codes[~np.isnan(schedule.log.start)], minlength=len(labels.names))
            counts.update({labels.names[code]: int(sizes[code]) for code in np.flatnonzero(sizes) if code})
    common = sorted((name for name, _ in counts.most_common(HUES)), key=natural_key)
    reserved = {_STATE_SLOTS[name]: name for name in common if colouring is Colouring.STATE and name in _STATE_SLOTS}
    free = (slot for slot in range(HUES) if slot not in reserved)
    slots = {name: slot for slot, name in reserved.items()}
    for name in common:
        if name not in slots:
            slots[name] = next(free)
    return [_by_label(schedule, colouring, slots) for schedule in schedules]


def _by_job(schedule: Schedule) -> JobColours:
    numbers = np.where(schedule.identities < 0, -1 - schedule.identities, schedule.identities)
    return JobColours((numbers % HUES).astype(np.uint8), (("Running", 0),), is_by_job=True)


def _by_label(schedule: Schedule, colouring: Colouring, slots: dict[str, int]) -> JobColours:
    if not (labels := labels_of(schedule.log, colouring)):
        return JobColours(np.full(len(schedule.rows), HUES, np.uint8), ((f"Running (no {colouring} is logged)", HUES),))
    job_slots = np.array([slots.get(name, HUES) for name in labels.names], np.uint8)[labels.codes[schedule.rows]]
    used = np.bincount(job_slots[~np.isnan(schedule.start)], minlength=HUES + 1)
    entries = [*sorted(slots.items(), key=lambda entry: natural_key(entry[0])), ("Other", HUES)]
    return JobColours(job_slots, tuple(entry for entry in entries if used[entry[1]]))
