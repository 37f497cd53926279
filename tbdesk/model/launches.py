"""What differs from one launch of a training to the next without being a setting, and which launches are one."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from tbdesk.model.run import Run
from tbdesk.model.text import natural_key

SEED_KEY = re.compile(r"(?:^|[^a-z])seed(?:$|[^a-z])|[a-z](?-i:Seed)$|^random_state$", re.IGNORECASE)
_DAY = r"(?:19|20)[0-9]{2}[-_/.]?[01][0-9][-_/.]?[0-3][0-9]"
_TIME = r"[0-2][0-9][-_:.]?[0-5][0-9](?:[-_:.]?[0-5][0-9])?"
DATE = re.compile(rf"(?<![0-9.])(?:{_DAY}(?:[-_/T ]{_TIME})?|[A-Z][a-z]{{2}}[0-3][0-9]_{_TIME})(?![0-9])")
_LAUNCH = re.compile(
    rf"(?:runs/)?[A-Z][a-z]{{2}}[0-3][0-9]_{_TIME}_[^/]*|version_[0-9]+|_[0-9a-f]{{5}}_[0-9]{{5}}_[0-9]+|{DATE.pattern}"
)
_RUN_NAME = re.compile(
    r"^(?:name|id|version|hostname|pid|comment)$|(?:^|[._/])(?:run|exp|experiment|job|trial|wandb|logger)[._]?(?:name|id)$"
    r"|(?:^|[._/])(?:out|output|log|logging|save|ckpt|checkpoint|work|run|root|cache)s?_?(?:dir|path|folder)$|^out(?:put)?$"
    r"|resume|^ckpt_path$",
    re.IGNORECASE,
)
_PATH_KEY = re.compile(r"(?:dir|path|folder|file)$", re.IGNORECASE)
_PATH = re.compile(r"[A-Za-z]:\\|[/\\]")
_MOST_COMPARED = 50


def without_launch(name: str) -> str:
    """Without the date, host, version or trial number that a framework put in it."""
    return "/".join(filter(None, (part.strip("-_,. ") for part in _LAUNCH.sub("", name).split("/"))))


def names_the_launch(key: str, value: Any) -> bool:
    return bool(_RUN_NAME.search(key) or (isinstance(value, str) and DATE.search(value) and not is_path(key, value)))


def is_path(key: str, value: Any) -> bool:
    return isinstance(value, str) and bool(_PATH_KEY.search(key) or _PATH.search(value))


class _StepRange(NamedTuple):
    tag: str
    first: int
    last: int
    stride: float


_stretches: WeakKeyDictionary[Run, _StepRange] = WeakKeyDictionary()


def _stretch(run: Run) -> _StepRange:
    """Of its densest tag."""
    if run not in _stretches:
        sizes = {tag: series.size for tag, series in run.segments[0].scalars.items()}
        for segment in run.segments[1:]:
            for tag, series in segment.scalars.items():
                sizes[tag] = sizes.get(tag, 0) + series.size
        tag = max(sizes, key=sizes.__getitem__)
        reaches = [segment.scalars[tag].reach for segment in run.segments if tag in segment.scalars]
        first, last = min(one[0] for one in reaches), max(one[1] for one in reaches)
        _stretches[run] = _StepRange(
            tag, first, last, (last - first) / (sizes[tag] - 1) if sizes[tag] > 1 else math.inf
        )
    return _stretches[run]


def continuations(runs: Sequence[Run]) -> list[list[Run]]:
    """Runs side by side whose steps continue each other, in order."""
    siblings: defaultdict[str, list[Run]] = defaultdict(list)
    for run in runs:
        if run.points > len(run.scalar_tags):
            siblings[os.path.dirname(run.key.rstrip(os.sep))].append(run)
    found = []
    for own in (own for own in siblings.values() if len(own) > 1):
        chains: list[list[Run]] = []
        stretches = [_stretch(run) for run in own]
        # A run that begins within a stride of the earliest continues none, which spares a sweep all comparing.
        start = min(one.first for one in stretches) + max(1, min(one.stride for one in stretches))
        if max(one.first for one in stretches) <= start:
            continue
        for run in sorted(own, key=lambda run: (run.first_time, natural_key(run.key))):
            earlier = reversed(chains[-_MOST_COMPARED:] if _stretch(run).first > start else [])
            if fitting := [chain for chain in earlier if _continues(run, chain)]:
                min(fitting, key=lambda chain: len(_differences(run, chain[-1]))).append(run)
            else:
                chains.append([run])
        found += [chain for chain in chains if len(chain) > 1]
    return found


def _differences(one: Run, other: Run) -> list[str]:
    shared = ((key, value) for key, value in one.hparams.items() if key in other.hparams)
    return [
        key
        for key, value in shared
        if value != other.hparams[key] and not (names_the_launch(key, value) or is_path(key, value))
    ]


def _continues(run: Run, chain: list[Run]) -> bool:
    now, first, last = _stretch(run), _stretch(chain[0]), _stretch(chain[-1])
    stride = max(1, min(now.stride, last.stride))
    return (
        first.first + stride < now.first <= last.last + 2 * stride
        and now.tag in chain[-1].scalar_tags
        and run.first_time >= chain[-1].last_time
        and not any(map(SEED_KEY.search, _differences(run, chain[-1])))
    )
