"""Joins several launches of a training into one run."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from tbdesk.loading.companions import self_and_ancestors
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.patterns import SafePattern, SlowPatternError
from tbdesk.model.run import Run
from tbdesk.model.text import natural_key

_PAIR_ENDING = re.compile(r"/(?:train|validation)$")

_JoinKey = tuple[Hashable, str]
"""What the launches of one run have in common, and the name that a pattern gives the run, if any."""


class RunJoiner:
    def __init__(self) -> None:
        self._by_members: dict[tuple[Run, ...], Run] = {}
        """The runs that the last call made. They are reused while their members do not change."""
        self.refused: dict[str, str] = {}
        """The message for each pattern that took too long. Such a pattern joins nothing, and is not tried again."""

    def joined(self, runs: Sequence[Run], rules: LoadRules, labels: dict[str, str]) -> dict[Run, Run | None]:
        """Maps the first launch of each joined run to that run, and its other launches to None.

        `labels` has the label of each run's source, by the run's key.
        """
        earlier = self._by_members
        self._by_members = {}
        launches = self._launches(runs, rules)
        if not launches:
            return {}
        replaced: dict[Run, Run | None] = {}
        names = {run.name for run in runs}
        runs_in_folder = Counter(folder for run in runs for folder in self_and_ancestors(run.name))
        for (_, captured_name), group in launches.items():
            if len(group) < 2:
                continue
            members = tuple(sorted(group, key=lambda run: natural_key(run.name)))
            names -= {run.name for run in members}
            candidates = _candidate_names(members, captured_name, runs_in_folder)
            name = next(name for name in candidates if name and name not in names)
            joined_run = earlier.get(members)
            if joined_run is None or joined_run.name != name:
                joined_run = _join(members, name, labels[members[0].key] if name == "." else name)
            names.add(name)
            self._by_members[members] = joined_run
            replaced |= dict.fromkeys(members)
            replaced[members[0]] = joined_run
        return replaced

    def _launches(self, runs: Sequence[Run], rules: LoadRules) -> dict[_JoinKey, list[Run]]:
        if not rules.joined and not rules.join:
            return {}
        group_numbers = {key: number for number, keys in enumerate(rules.joined) for key in keys}
        join_keys: dict[Run, _JoinKey] = {run: (group_numbers[run.key], "") for run in runs if run.key in group_numbers}
        for text in rules.join:  # The first pattern that matches a run is used.
            if text in self.refused:
                continue
            pattern = SafePattern(text)
            try:
                join_keys |= {
                    run: key for run in runs if run not in join_keys and (key := _join_key(run.name, pattern))
                }
            except SlowPatternError as error:
                self.refused[text] = str(error)
        launches: defaultdict[_JoinKey, list[Run]] = defaultdict(list)
        for run in runs:
            if run in join_keys:
                launches[join_keys[run]].append(run)
        return launches


def _join(members: Sequence[Run], name: str, label: str) -> Run:
    return Run(
        members[0].key,
        name,
        label,
        segments=[segment for member in members for segment in member.segments],
        configs=[config for member in members for config in member.configs],
        members=[member.key for member in members],
        extras=[extra for member in members for extra in member.extras],
        tracked=next((member.tracked for member in reversed(members) if member.tracked), None),
    )


def _join_key(name: str, pattern: SafePattern) -> _JoinKey | None:
    """A `train` run is never joined with a `validation` run."""
    match = pattern.search(name)
    if not match:
        return None
    ending = "".join(_PAIR_ENDING.findall(name[match.start() :]))
    if captured := match.groups(""):
        captured_name = "/".join(part for part in captured if part).strip("/")
        if captured_name:
            captured_name = captured_name.removesuffix(ending) + ending
        return (pattern.pattern, captured, ending), captured_name
    return (pattern.pattern, name[: match.start()], ending), ""


def _candidate_names(members: Sequence[Run], captured_name: str, runs_in_folder: Counter[str]) -> list[str]:
    """Returns names for a joined run, the best first. A folder's name is offered if it holds no other runs."""
    first, last = members[0].name, members[-1].name
    common = next(
        folder
        for folder in self_and_ancestors(first)
        if not folder or all(f"{run.name}/".startswith(f"{folder}/") for run in members)
    )
    # The Trainer puts its launches in a folder called `runs`, so the folder above has the better name.
    outer = f"/{common}".removesuffix("/runs")[1:]
    folder = outer if runs_in_folder[outer] == len(members) else common
    names = [captured_name]
    if runs_in_folder[folder] == len(members):
        names.append(folder or ".")
    return [*names, f"{first} to {last[len(common) :].lstrip('/')}", first, members[0].key]
