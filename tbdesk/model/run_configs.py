"""Matches hyperparameters to runs. Writers often put them in a folder above or below the run that they describe."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tbdesk.model.launches import without_launch_id
from tbdesk.model.pacing import paced
from tbdesk.model.run import HParams, Run
from tbdesk.model.text import natural_key

_ABSENT = object()
_UNIX_TIME_ENDING = r"(?:^|/)[0-9]{10}\.[0-9]+$"  # The name that `add_hparams` gives its folder by default.


class RunConfig(NamedTuple):
    hparams: HParams
    part: str = ""
    """This run's path below the run that the hyperparameters were logged for, such as `validation`."""
    owner: Run | None = None
    """For a folder that `add_hparams` made: the run that it belongs to."""


def _parent(name: str) -> str:
    return name.rpartition("/")[0] or "."


def run_configs(runs: Sequence[Run]) -> dict[str, RunConfig]:
    """Returns each run's config, by the run's key."""
    if not any(run.configs or any(segment.hparams for segment in run.segments) for run in paced(runs)):
        return dict.fromkeys((run.key for run in runs), RunConfig({}))
    by_name = {run.name: run for run in runs}
    hparam_runs = defaultdict(list)
    for run in paced(runs):
        parent = by_name.get(_parent(run.name))
        if (
            parent
            and parent is not run
            and not run.tracked
            and any(segment.hparams for segment in run.segments)
            and run.points <= len(run.scalar_tags.difference(run.formulas))
            and (parent.points or re.search(_UNIX_TIME_ENDING, run.name))
        ):
            hparam_runs[parent.name].append(run)
    parts = {run.key: without_launch_id(run.configs[-1].part) for run in paced(runs) if run.configs}
    if len(set(parts.values())) <= 1:
        parts = {}
    configs = {run.key: RunConfig(run.hparams, parts.get(run.key, "")) for run in paced(runs)}
    for name, children in hparam_runs.items():
        owner = by_name[name]
        merged = {key: value for run in (owner, *children) for key, value in run.hparams.items()}
        # Records that disagree are trials of a search, so each stays a separate run.
        if all(
            value_as_text(merged[key]) == value_as_text(value) for run in children for key, value in run.hparams.items()
        ):
            configs[owner.key] = RunConfig(merged)
            for run in children:
                configs[run.key] = RunConfig(merged, owner=owner)
    # A run without hyperparameters inherits those of the nearest run above it.
    without_hparams = [run for run in runs if not configs[run.key].hparams and not run.tracked]
    for run in paced(sorted(without_hparams, key=lambda run: (run.name != ".", run.name.count("/")))):
        name = run.name
        while not configs[run.key].hparams and name != ".":
            name = _parent(name)
            ancestor = by_name.get(name)
            if ancestor and configs[ancestor.key].hparams:
                inherited = configs[ancestor.key]
                path_below = run.name.removeprefix(f"{name}/")
                configs[run.key] = RunConfig(inherited.hparams, f"{inherited.part}/{path_below}".lstrip("/"))
    return configs


def value_as_text(value: Any) -> str:
    """Returns a value as text. 32 and 32.0 give the same text, but different numbers never do."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def differing_keys(configs: dict[str, RunConfig]) -> list[str]:
    all_hparams = [config.hparams for config in configs.values() if config.hparams]

    def differs(key: str) -> bool:
        first = all_hparams[0].get(key, _ABSENT)
        values = (hparams.get(key, _ABSENT) for hparams in paced(all_hparams))
        return any(
            (type(value), value) != (type(first), first) and value_as_text(value) != value_as_text(first)
            for value in values
        )

    return sorted(filter(differs, set().union(*all_hparams)), key=natural_key)
