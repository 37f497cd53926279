"""Whose hyperparameters are whose: writers often put them in a folder above or below the run that they describe."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tbdesk.model.launches import without_launch
from tbdesk.model.run import HParams, Run
from tbdesk.model.text import natural_key

_ABSENT = object()


class RunConfig(NamedTuple):
    hparams: HParams
    part: str = ""
    """The path below the run that they were logged for, such as `validation`."""
    owner: Run | None = None
    """Of the folder that `add_hparams` makes: the run that it belongs to."""


def _parent(name: str) -> str:
    return name.rpartition("/")[0] or "."


def run_configs(runs: Sequence[Run]) -> dict[str, RunConfig]:
    """By each run's key."""
    by_name, hparam_runs = {run.name: run for run in runs}, defaultdict(list)
    for run in runs:
        parent = by_name.get(_parent(run.name))
        if (
            any(one.hparams for one in run.segments)
            and run.points <= len(run.scalar_tags)
            and parent
            and parent is not run
            and parent.points
        ):
            hparam_runs[parent.name].append(run)
    parts = {run.key: without_launch(run.configs[-1].part) for run in runs if run.configs}
    parts = parts if len(set(parts.values())) > 1 else {}
    found = {run.key: RunConfig(run.hparams, parts.get(run.key, "")) for run in runs}
    for name, own in hparam_runs.items():
        owner = by_name[name]
        merged = {key: value for run in (owner, *own) for key, value in run.hparams.items()}
        # Records that disagree are trials of a search, each a run of its own.
        if all(spelling(merged[key]) == spelling(value) for run in own for key, value in run.hparams.items()):
            found |= {owner.key: RunConfig(merged), **{run.key: RunConfig(merged, owner=owner) for run in own}}
    for run in sorted(runs, key=lambda run: (run.name != ".", run.name.count("/"))):
        name = run.name
        while not found[run.key].hparams and name != ".":
            if (above := by_name.get(name := _parent(name))) and (known := found[above.key]).hparams:
                found[run.key] = RunConfig(
                    known.hparams, f"{known.part}/{run.name.removeprefix(f'{name}/')}".lstrip("/")
                )
    return found


def spelling(value: Any) -> str:
    """The same for 32 and 32.0, and different for any two numbers that differ."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def differing_keys(known: dict[str, RunConfig]) -> list[str]:
    described = [setup.hparams for setup in known.values() if setup.hparams]

    def differs(key: str) -> bool:
        first = described[0].get(key, _ABSENT)
        values = (hparams.get(key, _ABSENT) for hparams in described)
        return any((type(one), one) != (type(first), first) and spelling(one) != spelling(first) for one in values)

    return sorted(filter(differs, set().union(*described)), key=natural_key)
