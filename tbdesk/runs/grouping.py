"""Which runs form a group, and what it is called."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.launches import DATE, SEED_KEY, is_path, names_the_launch, without_launch
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig, differing_keys, run_configs, spelling
from tbdesk.workspace.runs import Grouping

_SEED_IN_NAME = re.compile(r"[-_/,. ]?(?<![a-z])seed[-_=: ]?[0-9]+", re.IGNORECASE)

_Naming = Callable[[Run], tuple[Hashable, str] | None]
"""What the runs of a group share, and its name; None for a run that stands alone."""


def groups_of(runs: Sequence[Run], grouping: Grouping, known: dict[str, RunConfig] | None = None) -> list[Group]:
    """Every run is in one, in the order of the runs. No two have the same name."""
    known = known or run_configs(runs)
    if grouping.pattern:
        naming = _by_pattern(re.compile(grouping.pattern))
    else:
        naming = _by_keys(grouping.keys, known) if grouping.keys else _by_all_but_seed(known)
    members: dict[tuple[Hashable, str], list[GroupMember]] = {}
    for run in runs:
        main = (owner := known[run.key].owner) or run
        members.setdefault(naming(main) or (main, main.label), []).append(GroupMember(run, owner))
    groups, taken, repeats = [], set(), Counter[str]()
    for (_, name), own in members.items():
        wanted = name
        while name in taken:
            repeats[wanted] += 1
            name = f"{wanted} #{repeats[wanted] + 1}"
        taken.add(name)
        groups.append(Group(name, tuple(own)))
    return groups


def has_seeds(runs: Sequence[Run]) -> bool:
    """Whether grouping by all but the seed would join any."""
    return any(_size(group) > 1 for group in groups_of(runs, Grouping(all_but_seed=True)))


def _size(group: Group) -> int:
    return sum(owner is None for _, owner in group.members)


def _by_pattern(pattern: re.Pattern[str]) -> _Naming:
    def naming(run: Run) -> tuple[Hashable, str] | None:
        if not (match := pattern.search(run.name)):
            return None
        captured = match.groups("") or (match[0],)
        return captured, "/".join(filter(None, captured)) or "(empty)"

    return naming


def _by_keys(keys: Sequence[str], known: dict[str, RunConfig]) -> _Naming:
    def naming(run: Run) -> tuple[Hashable, str] | None:
        return _named(known[run.key], keys) if any(key in known[run.key].hparams for key in keys) else None

    return naming


def _by_all_but_seed(known: dict[str, RunConfig]) -> _Naming:
    """A seed among the hyperparameters, or in the name. Whatever else differs in either keeps runs apart."""
    differing = differing_keys(known)
    seeds, others = ([key for key in differing if bool(SEED_KEY.search(key)) is side] for side in (True, False))
    others = [key for key in others if not _is_incidental(key, seeds, known)]

    def naming(run: Run) -> tuple[Hashable, str] | None:
        setup = known[run.key]
        rest, found = _SEED_IN_NAME.subn("", run.name)
        if found:
            return _named(setup, others)[0], without_launch(rest) or "all seeds"
        return _named(setup, others) if any(key in setup.hparams for key in seeds) else None

    return naming


def _is_incidental(key: str, seeds: Sequence[str], known: dict[str, RunConfig]) -> bool:
    """A date, a run's name or a path. A path that several seeds share, as of the data or the model, is a setting."""
    described = [setup.hparams for setup in known.values() if isinstance(setup.hparams.get(key), str)]
    if not described or names_the_launch(key, first := described[0][key]):
        return names_the_launch(key, None) or bool(described)
    if not is_path(key, first):
        return False
    uses = {(hparams[key], *(spelling(hparams.get(seed)) for seed in seeds)) for hparams in described}
    return bool(DATE.search(first)) or len(uses) == len({use[0] for use in uses})


def _named(setup: RunConfig, keys: Sequence[str]) -> tuple[Hashable, str]:
    pairs = tuple((key, spelling(setup.hparams[key])) for key in keys if key in setup.hparams)
    name = ", ".join(f"{key}={value}" for key, value in pairs) or "all seeds"
    return (pairs, setup.part), f"{name}/{setup.part}" if setup.part else name
