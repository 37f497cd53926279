"""Recognises values that only identify a launch, such as dates, and finds launches that continue one another."""

import math
import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tbdesk.model.caching import cached_per_object
from tbdesk.model.chunks import steps_of, values_of
from tbdesk.model.pacing import paced
from tbdesk.model.run import PointBlock, Run, block_sizes
from tbdesk.model.text import natural_key

SEED_KEY = re.compile(r"(?:^|[^a-z])seed(?:$|[^a-z])|[a-z](?-i:Seed)$|^random_state$", re.IGNORECASE)
_DAY = r"(?:19|20)[0-9]{2}[-_/.]?[01][0-9][-_/.]?[0-3][0-9]"
_TIME = r"[0-2][0-9][-_:.]?[0-5][0-9](?:[-_:.]?[0-5][0-9])?"
DATE = re.compile(rf"(?<![0-9.])(?:{_DAY}(?:[-_/T ]{_TIME})?|[A-Z][a-z]{{2}}[0-3][0-9]_{_TIME})(?![0-9])")
# These are compiled on first use, since compiling them takes longer than loading a small log.
_LAUNCH = (
    rf"(?:runs/)?[A-Z][a-z]{{2}}[0-3][0-9]_{_TIME}_[^/]*|version_[0-9]+|_[0-9a-f]{{5}}_[0-9]{{5}}_[0-9]+|{DATE.pattern}"
)
_RUN_NAME = (
    r"(?i)^(?:name|id|version|hostname|pid|comment)$|(?:^|[._/])(?:run|exp|experiment|job|trial|wandb|logger)[._]?(?:name|id)$"
    r"|(?:^|[._/])(?:out|output|log|logging|save|ckpt|checkpoint|work|run|root|cache)s?_?(?:dir|path|folder)$|^out(?:put)?$"
    r"|resume|^ckpt_path$"
)
_PATH_KEY = r"(?i)(?:dir|path|folder|file)$"
_PATH = r"[A-Za-z]:\\|[/\\]"
_MAX_CHAINS_COMPARED = 50
_RECENT_POINTS = 5


def without_launch_id(name: str) -> str:
    """Removes the date, host, version or trial number that a framework added to a run's name."""
    parts = (part.strip("-_,. ") for part in re.sub(_LAUNCH, "", name).split("/"))
    return "/".join(part for part in parts if part)


def is_launch_id(key: str, value: Any) -> bool:
    """Whether a hyperparameter is only a run name, an output folder or a date, and not a setting."""
    return bool(
        re.search(_RUN_NAME, key) or (isinstance(value, str) and DATE.search(value) and not is_path(key, value))
    )


def is_path(key: str, value: Any) -> bool:
    return isinstance(value, str) and bool(re.search(_PATH_KEY, key) or re.search(_PATH, value))


class _StepRange(NamedTuple):
    tag: str
    first: int
    last: int
    stride: float


@cached_per_object
def _step_range(run: Run) -> _StepRange:
    """Returns the steps of the tag that has the most points."""
    sizes = dict(block_sizes(run.segments[0].scalars))
    for segment in run.segments[1:]:
        for tag, size in block_sizes(segment.scalars):
            sizes[tag] = sizes.get(tag, 0) + size
    tag = max(sizes, key=sizes.__getitem__)
    ranges = [segment.scalars[tag].step_range for segment in run.segments if tag in segment.scalars]
    first = min(start for start, _ in ranges)
    last = max(end for _, end in ranges)
    stride = (last - first) / (sizes[tag] - 1) if sizes[tag] > 1 else math.inf
    return _StepRange(tag, first, last, stride)


def continuations(runs: Sequence[Run]) -> list[list[Run]]:
    """Returns chains of runs that share a parent folder and whose steps continue one another, each in order."""
    by_parent: defaultdict[str, list[Run]] = defaultdict(list)
    for run in paced(runs):
        if run.points > len(run.scalar_tags):
            by_parent[os.path.dirname(run.key.rstrip(os.sep))].append(run)
    return [chain for siblings in by_parent.values() if len(siblings) > 1 for chain in _chains_among(siblings)]


def _chains_among(siblings: list[Run]) -> list[list[Run]]:
    ranges = [_step_range(run) for run in paced(siblings)]
    # A run that begins within one stride of the earliest step continues nothing, so a sweep needs no comparisons.
    start = min(steps.first for steps in ranges) + max(1, min(steps.stride for steps in ranges))
    if max(steps.first for steps in ranges) <= start:
        return []
    chains: list[list[Run]] = []
    for run in sorted(siblings, key=lambda run: (run.first_time, natural_key(run.key))):
        recent = chains[-_MAX_CHAINS_COMPARED:] if _step_range(run).first > start else []
        if candidates := [chain for chain in reversed(recent) if _continues(run, chain)]:
            most_similar = min(candidates, key=lambda chain: len(_differing_settings(run, chain[-1])))
            most_similar.append(run)
        else:
            chains.append([run])
    return [chain for chain in chains if len(chain) > 1]


def _differing_settings(run: Run, other: Run) -> list[str]:
    shared = ((key, value) for key, value in run.hparams.items() if key in other.hparams)
    return [
        key
        for key, value in shared
        if value != other.hparams[key] and not (is_launch_id(key, value) or is_path(key, value))
    ]


def _continues(run: Run, chain: list[Run]) -> bool:
    steps, chain_start, chain_end = _step_range(run), _step_range(chain[0]), _step_range(chain[-1])
    stride = max(1, min(steps.stride, chain_end.stride))
    is_possible = (
        chain_start.first + stride < steps.first <= chain_end.last + 2 * stride
        and steps.tag in chain[-1].scalar_tags
        and run.first_time >= chain[-1].last_time
        and not any(map(SEED_KEY.search, _differing_settings(run, chain[-1])))
    )
    if not is_possible:
        return False
    # A new training that first logs at the end of a long epoch also has a late first step.
    may_begin_at_zero = steps.stride > chain_end.stride and steps.first <= 1.5 * steps.stride
    if steps.first >= chain_end.last - stride:
        return not (may_begin_at_zero and _has_fresh_loss(run, chain))
    return not (may_begin_at_zero or _has_fresh_loss(run, chain))


def _has_fresh_loss(run: Run, chain: list[Run]) -> bool:
    """Whether the run's first loss is nearer to the chain's first loss than to the chain's loss at the same step."""
    shared = run.scalar_tags & chain[0].scalar_tags & chain[-1].scalar_tags
    losses = [tag for tag in shared if "loss" in tag.lower()]
    if not losses:
        return False
    tag = min(losses, key=lambda tag: (tag != _step_range(run).tag, len(tag), tag))
    start = _blocks(run, tag)[0].chunks[0].summary
    initial = _blocks(chain[0], tag)[0].chunks[0].summary.first
    recent: list[float] = []
    for block in _blocks(chain[-1], tag):
        recent = _values_up_to(block, start.first_step) or recent
    if len(recent) < _RECENT_POINTS:
        return False
    highest, noise = max(recent), max(recent) - min(recent)
    return initial - highest > 3 * noise and start.first > (initial + highest) / 2


def _blocks(run: Run, tag: str) -> list[PointBlock]:
    return [segment.scalars[tag] for segment in run.segments if tag in segment.scalars]


def _values_up_to(block: PointBlock, step: int) -> list[float]:
    """Returns the last few values up to a step. Only the chunks around that step are read."""
    end = bisect_right(block.chunks, step, key=lambda chunk: chunk.summary.first_step)
    near = block.chunks[max(0, end - _RECENT_POINTS) : end]
    try:
        count = bisect_right(steps_of(near), step)
        return list(map(float, values_of(near)[max(0, count - _RECENT_POINTS) : count]))
    except OSError:  # The result is only a hint, and the next check of the log reports why it cannot be read.
        return []
