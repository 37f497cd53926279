"""Several launches as one run."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from tbdesk.loading.companions import above
from tbdesk.model.load_rules import LoadRules
from tbdesk.model.run import Run
from tbdesk.model.text import natural_key

_PAIR_ENDING = re.compile(r"/(?:train|validation)$")


class RunJoiner:
    def __init__(self) -> None:
        self._made: dict[tuple[Run, ...], Run] = {}

    def joined(self, runs: Sequence[Run], scope: LoadRules, labels: dict[str, str]) -> dict[Run, Run | None]:
        """What takes the place of each run that is joined. `labels` has, by key, that of each run's source."""
        earlier, self._made = self._made, {}
        places = {key: place for place, keys in enumerate(scope.joined) for key in keys}
        launches: defaultdict[tuple[Hashable, str], list[Run]] = defaultdict(list)
        for run in runs if places or scope.join else ():
            if share := (places[run.key], "") if run.key in places else _share(run.name, scope.join):
                launches[share].append(run)
        replaced: dict[Run, Run | None] = {}
        names = {run.name for run in runs}
        counts = Counter(folder for run in runs for folder in above(run.name)) if launches else Counter()
        for (_, given), own in launches.items():
            if len(members := tuple(sorted(own, key=lambda run: natural_key(run.name)))) < 2:
                continue
            names -= {run.name for run in members}
            name = next(name for name in _names(members, given, counts) if name and name not in names)
            if (whole := earlier.get(members)) is None or whole.name != name:
                segments = [segment for member in members for segment in member.segments]
                configs = [config for member in members for config in member.configs]
                label = labels[members[0].key] if name == "." else name
                whole = Run(
                    members[0].key,
                    name,
                    label,
                    segments,
                    configs,
                    [member.key for member in members],
                    sum(member.embeddings for member in members),
                )
            names.add(name)
            self._made[members] = whole
            replaced |= {**dict.fromkeys(members), members[0]: whole}
        return replaced


def _share(name: str, patterns: Sequence[str]) -> tuple[Hashable, str] | None:
    """What the launches of a run have in common, and the name that the pattern gives it."""
    for pattern in patterns:
        if match := re.search(pattern, name):
            ending = "".join(_PAIR_ENDING.findall(name[match.start() :]))
            if captured := match.groups(""):
                given = "/".join(filter(None, captured)).strip("/")
                return (pattern, captured, ending), given and given.removesuffix(ending) + ending
            return (pattern, name[: match.start()], ending), ""
    return None


def _names(members: Sequence[Run], given: str, counts: Counter[str]) -> list[str]:
    """The best first. A folder's name serves if they are all that it holds."""
    first, last = members[0].name, members[-1].name
    common = next(
        folder
        for folder in above(first)
        if all(f"{one.name}/".startswith(f"{folder}/") or not folder for one in members)
    )
    folder = (
        f"/{common}".removesuffix("/runs")[1:]
        if counts[f"/{common}".removesuffix("/runs")[1:]] == len(members)
        else common
    )
    return [
        given,
        (folder or ".") * (counts[folder] == len(members)),
        f"{first} to {last[len(common) :].lstrip('/')}",
        first,
        members[0].key,
    ]
