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

_USUAL_STATES = {"RUNNING": 0, "CANCELLED": 1, "COMPLETED": 2, "FINISHED": 2, "SUCCEEDED": 2, "TIMEOUT": 3, "FAILED": 5}


class JobColours(NamedTuple):
    slots: NDArray[np.uint8]
    swatches: tuple[tuple[str, int], ...]
    is_by_job: bool = False


def colours(schedules: Sequence[Schedule], colouring: Colouring) -> list[JobColours]:
    """The commonest labels of all policies get a hue, the same in each; the rest share one grey."""
    if colouring is Colouring.JOB:
        numbers = (np.where(one.identities < 0, -1 - one.identities, one.identities) for one in schedules)
        return [JobColours((own % HUES).astype(np.uint8), (("Running", 0),), is_by_job=True) for own in numbers]
    counts: Counter[str] = Counter()
    for one in schedules:
        if labels := labels_of(one.log, colouring):
            sizes = np.bincount(labels.codes[~np.isnan(one.log.start)], minlength=len(labels.names))
            counts.update({labels.names[code]: int(sizes[code]) for code in np.flatnonzero(sizes) if code})
    common = sorted((name for name, _ in counts.most_common(HUES)), key=natural_key)
    usual = {
        slot: name for name in common if colouring is Colouring.STATE and (slot := _USUAL_STATES.get(name)) is not None
    }
    free = (slot for slot in range(HUES) if slot not in usual)
    slots = {name: slot for slot, name in usual.items()} | {
        name: next(free) for name in common if name not in usual.values()
    }
    return [_by_label(one, colouring, slots) for one in schedules]


def _by_label(schedule: Schedule, colouring: Colouring, slots: dict[str, int]) -> JobColours:
    if not (labels := labels_of(schedule.log, colouring)):
        return JobColours(np.full(len(schedule.rows), HUES, np.uint8), ((f"Running (no {colouring} is logged)", HUES),))
    own = np.array([slots.get(name, HUES) for name in labels.names], np.uint8)[labels.codes[schedule.rows]]
    used = np.bincount(own[~np.isnan(schedule.start)], minlength=HUES + 1)
    entries = [*sorted(slots.items(), key=lambda entry: natural_key(entry[0])), ("Other", HUES)]
    return JobColours(own, tuple(entry for entry in entries if used[entry[1]]))
