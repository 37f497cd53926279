"""Which runs form a group, and what it is called."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from tbdesk.model.groups import Group, GroupMember
from tbdesk.model.launches import DATE, SEED_KEY, is_launch_id, is_path, without_launch_id
from tbdesk.model.pacing import paced
from tbdesk.model.patterns import SafePattern
from tbdesk.model.run import Run
from tbdesk.model.run_configs import RunConfig, differing_keys, run_configs, value_as_text
from tbdesk.workspace.runs import Grouping

_SEED_IN_NAME = re.compile(r"[-_/,. ]?(?<![a-z])seed[-_=: ]?[0-9]+", re.IGNORECASE)
_SEED_AND_TIME = re.compile(r"__[0-9]+__1[0-9]{9}(?=/|$)")  # As in CleanRL's `environment__method__seed__time`.
_EXPERIMENT_NAME = re.compile(r"(?:^|[._/])exp(?:eriment)?[._-]?name$", re.IGNORECASE)

_Naming = Callable[[Run], tuple[Hashable, str] | None]
"""Returns the identity and the name of a run's group, or None if the run forms a group by itself."""


def groups_of(runs: Sequence[Run], grouping: Grouping, configs: dict[str, RunConfig] | None = None) -> list[Group]:
    """Puts every run in a group. The groups have unique names, and follow the order of the runs.

    Raises SlowPatternError.
    """
    configs = configs or run_configs(runs)
    if grouping.pattern:
        naming = _by_pattern(SafePattern(grouping.pattern))
    elif grouping.keys:
        naming = _by_keys(grouping.keys, configs)
    else:
        naming = _by_all_but_seed(runs, configs)
    return _groups(runs, naming, configs)


def separate_groups(runs: Sequence[Run], configs: dict[str, RunConfig]) -> list[Group]:
    """Returns a group for each run."""
    return _groups(runs, lambda run: None, configs)


def _groups(runs: Sequence[Run], naming: _Naming, configs: dict[str, RunConfig]) -> list[Group]:
    members: dict[tuple[Hashable, str], list[GroupMember]] = {}
    for run in paced(runs):
        owner = configs[run.key].owner
        main = owner or run
        members.setdefault(naming(main) or (main, main.label), []).append(GroupMember(run, owner))
    groups = []
    taken = set()
    repeats = Counter[str]()
    for (_, name), group_members in paced(members.items()):
        base_name = name
        while name in taken:
            repeats[base_name] += 1
            name = f"{base_name} #{repeats[base_name] + 1}"
        taken.add(name)
        groups.append(Group(name, tuple(group_members)))
    return groups


def has_seeds(runs: Sequence[Run], configs: dict[str, RunConfig] | None = None) -> bool:
    """Returns whether any runs differ only in their seed."""
    return any(_size(group) > 1 for group in groups_of(runs, Grouping(all_but_seed=True), configs))


def _size(group: Group) -> int:
    return sum(owner is None for _, owner in group.members)


def _by_pattern(pattern: SafePattern) -> _Naming:
    def naming(run: Run) -> tuple[Hashable, str] | None:
        if not (match := pattern.search(run.name)):
            return None
        captured = match.groups("") or (match[0],)
        return captured, "/".join(filter(None, captured)) or "(empty)"

    return naming


def _by_keys(keys: Sequence[str], configs: dict[str, RunConfig]) -> _Naming:
    """A key may also be one of the facts that a tracker records, such as `group`."""

    def naming(run: Run) -> tuple[Hashable, str] | None:
        config = configs[run.key]
        if facts := {key: run.facts[key] for key in keys if key in run.facts}:
            config = config._replace(hparams={**facts, **config.hparams})
        return _identity_and_name(config, keys) if any(key in config.hparams for key in keys) else None

    return naming


def _by_all_but_seed(runs: Sequence[Run], configs: dict[str, RunConfig]) -> _Naming:
    """Groups runs that differ only in a seed, which may be a hyperparameter or a part of the name."""
    differing = differing_keys(configs)
    seeds = [key for key in differing if SEED_KEY.search(key)]
    others = [key for key in differing if not SEED_KEY.search(key) and not _is_incidental(key, seeds, configs)]
    others += [key for key in differing if key not in others and _names_a_method(key, seeds, others, configs)]
    by_experiment: defaultdict[str, dict[str, RunConfig]] = defaultdict(dict)
    for run in paced(runs):
        if _SEED_AND_TIME.search(run.name):
            by_experiment[_SEED_AND_TIME.sub("", run.name)][run.key] = configs[run.key]
    varied = {name: set(differing_keys(members)) for name, members in by_experiment.items()}

    def naming(run: Run) -> tuple[Hashable, str] | None:
        config = configs[run.key]
        if _SEED_AND_TIME.search(run.name):
            experiment = _SEED_AND_TIME.sub("", run.name)
            keys = [key for key in others if key in varied[experiment] and key in config.hparams]
            identity, settings = _identity_and_name(config, keys)
            return identity, f"{experiment} {settings}" if keys else experiment
        name_without_seed, seed_count = _SEED_IN_NAME.subn("", run.name)
        if seed_count:
            return _identity_and_name(config, others)[0], without_launch_id(name_without_seed) or "all seeds"
        return _identity_and_name(config, others) if any(key in config.hparams for key in seeds) else None

    return naming


def _names_a_method(key: str, seeds: Sequence[str], others: Sequence[str], configs: dict[str, RunConfig]) -> bool:
    """Returns whether this is an experiment's name that several seeds share, and all that tells some runs apart."""
    if not _EXPERIMENT_NAME.search(key):
        return False
    names_by_settings = defaultdict(set)
    seeds_by_name = defaultdict(set)
    for config in paced(configs.values()):
        name = value_as_text(config.hparams.get(key))
        names_by_settings[_identity_and_name(config, [*seeds, *others])[0]].add(name)
        seeds_by_name[name].add(_identity_and_name(config, seeds)[1])
    is_shared = any(len(found) > 1 for found in seeds_by_name.values())
    return is_shared and any(len(names) > 1 for names in names_by_settings.values())


def _is_incidental(key: str, seeds: Sequence[str], configs: dict[str, RunConfig]) -> bool:
    """Returns whether the hyperparameter is a date, a run's name or a path, and so must not split a group.

    A path that several seeds share, such as that of the data or the model, counts as a real setting.
    """
    with_key = [config.hparams for config in paced(configs.values()) if isinstance(config.hparams.get(key), str)]
    if not with_key:
        return is_launch_id(key, None)
    first = with_key[0][key]
    if is_launch_id(key, first):
        return True
    if not is_path(key, first):
        return False
    uses = {(hparams[key], *(value_as_text(hparams.get(seed)) for seed in seeds)) for hparams in paced(with_key)}
    return bool(DATE.search(first)) or len(uses) == len({use[0] for use in uses})


def _identity_and_name(config: RunConfig, keys: Sequence[str]) -> tuple[Hashable, str]:
    pairs = tuple((key, value_as_text(config.hparams[key])) for key in keys if key in config.hparams)
    name = ", ".join(f"{key}={value}" for key, value in pairs) or "all seeds"
    return (pairs, config.part), f"{name}/{config.part}" if config.part else name
