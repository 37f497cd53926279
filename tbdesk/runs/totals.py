"""How far a run has come, if its hyperparameters state how long it is meant to be."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from tbdesk.model.run import PointBlock, Run

_STEPS = re.compile(
    r"(?:max|total|num|n)_(?:train_|training_)?(?:steps|iters?|iterations|updates?|timesteps)|train(?:ing)?_steps"
)
_EPOCHS = re.compile(r"(?:(?:max|total|num|n)_)?(?:train_)?epochs|max_epoch")
_AMBIGUOUS = ("n_steps", "num_steps", "n_updates")  # In reinforcement learning these are the size of one rollout.
_OTHER_SECTIONS = re.compile("eval|val|test|sched|warm|env|profil")
_EARLY_STOPPING = re.compile("early.?stop|patience", re.IGNORECASE)
_EPOCH_TAGS = ("epoch", "train/epoch")
_MAX_OVERSHOOT = 1.1  # A run that is further than this beyond a number was not limited by it.


class Completion(NamedTuple):
    share: float
    """From 0 to 1."""
    is_near_end: bool
    """The rest is so short that the run may end without logging again."""
    seconds_left: float | None
    is_done: bool = False
    """The last step has been logged."""


def completion_of(run: Run, main: PointBlock) -> Completion | None:
    """`main` is the tag that the latest launch logs most often."""
    step_totals, epoch_totals = _totals(run)
    first, last = main.chunks[0].summary, main.chunks[-1].summary
    seconds = last.last_time - first.first_time
    stride = (last.last_step - first.first_step) / max(1, main.size - 1)
    found = [_completion(first.first_step, last.last_step, total, max(1, 2 * stride), seconds) for total in step_totals]
    if any(one and last.last_step + 1 >= total for one, total in zip(found, step_totals, strict=True)):
        return Completion(1.0, True, 0.0, is_done=True)
    if epoch_totals and (epochs := _epochs(run)):
        start, end = epochs.chunks[0].summary, epochs.chunks[-1].summary
        seconds = end.last_time - start.first_time
        found += [_completion(start.first, end.last, total, 1, seconds) for total in epoch_totals]
    return max(filter(None, found), key=lambda completion: completion.share, default=None)


def may_stop_early(run: Run) -> bool:
    return any(_EARLY_STOPPING.search(key) and value for key, value in run.hparams.items())


def has_total(hparam_keys: Iterable[str]) -> bool:
    return any(map(_unit_of, hparam_keys))


def _completion(first: float, last: float, total: float, margin: float, seconds: float) -> Completion | None:
    if not 0 <= last <= _MAX_OVERSHOOT * total:
        return None
    left = max(0.0, total - last) * seconds / (last - first) if last > first and 0 < seconds < math.inf else None
    return Completion(min(1.0, last / total), last + margin >= total, left)


def _epochs(run: Run) -> PointBlock | None:
    blocks = [segment.scalars[tag] for segment in run.segments for tag in _EPOCH_TAGS if tag in segment.scalars]
    return blocks[-1] if blocks else None


def _totals(run: Run) -> tuple[list[float], list[float]]:
    totals: dict[str, list[float]] = {"steps": [], "epochs": []}
    for key, value in run.hparams.items():
        if (unit := _unit_of(key)) and (total := _count(value)):
            totals[unit].append(total)
    return totals["steps"], totals["epochs"]


@lru_cache(maxsize=1 << 14)
def _unit_of(key: str) -> str:
    """Returns “steps” or “epochs” if the hyperparameter is the length of the training, and otherwise ""."""
    section, _, name = key.lower().replace("/", ".").replace("-", "_").rpartition(".")
    if name in _AMBIGUOUS or _OTHER_SECTIONS.search(section):
        return ""
    if _STEPS.fullmatch(name):
        return "steps"
    return "epochs" if _EPOCHS.fullmatch(name) else ""


def _count(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 1 <= number < math.inf else None
