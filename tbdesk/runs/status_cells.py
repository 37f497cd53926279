"""The values in the run table's columns about status. The GUI thread may read them, as they read no file."""

from tbdesk.model.run import Run
from tbdesk.runs.rhythm import rhythm_of
from tbdesk.runs.status import Judgement, RunStatus, age_of, current_time, is_quick_to_judge, judge, seconds_left

_SAMPLED_RUNS = 100


def known_judgement(run: Run) -> Judgement | None:
    """Returns None until another thread has read the times that are needed."""
    now = current_time()
    return judge(run, now) if is_quick_to_judge(run, now) else None


def known_status(run: Run) -> RunStatus | None:
    return judgement.status if (judgement := known_judgement(run)) else None


def has_active_run(runs: list[Run]) -> bool:
    """Looks only at the first runs, so that a table of thousands opens no later."""
    return any(known_status(run) in (RunStatus.RUNNING, RunStatus.STALLED) for run in runs[:_SAMPLED_RUNS])


def age_in_seconds(run: Run) -> int | None:
    age = age_of(run, current_time())
    return None if age is None else round(age)


def steps_per_second(run: Run) -> float | None:
    rhythm = rhythm_of(run)
    return float(f"{rhythm.steps_per_second:.3g}") if rhythm and rhythm.steps_per_second else None


def whole_seconds_left(run: Run) -> int | None:
    left = seconds_left(run, status) if (status := known_status(run)) else None
    return None if left is None else round(left)
