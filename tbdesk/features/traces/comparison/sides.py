"""What can be a side of a comparison: a trace, or a folder of traces."""

import re
from collections.abc import Mapping

from tbdesk.features.traces.files import TraceFile, traces_in, without_copies
from tbdesk.model.snapshot import Snapshot

Side = dict[str, TraceFile]
"""The keys are the names of the traces."""

_EARLIER = re.compile(r"(?<![a-z])(?:before|base|baseline|old)(?![a-z])", re.IGNORECASE)
_LATER = re.compile(r"(?<![a-z])(?:after|new)(?![a-z])", re.IGNORECASE)


def sides_in(files: Mapping[str, TraceFile]) -> dict[str, Side]:
    """Returns each folder of several traces, whose name ends with a slash, and then each trace."""
    files = without_copies(files)
    folders: dict[str, Side] = {}
    for name, file in files.items():
        parts = name.split("/")[:-1]
        for depth in range(1, len(parts) + 1):
            folders.setdefault("/".join(parts[:depth]) + "/", {})[name] = file
        if not parts:
            folders.setdefault("./", {})[name] = file
    # Of folders that hold the same traces, the outermost has the shortest name.
    distinct = {frozenset(members): name for name, members in reversed(folders.items())}
    sides = {
        name: members
        for name, members in folders.items()
        if 1 < len(members) < len(files) and distinct[frozenset(members)] == name
    }
    return sides | {name: {name: file} for name, file in files.items()}


def _order_hint(name: str) -> int:
    """Returns -1 for a name such as "before", 1 for a name such as "after", and otherwise 0."""
    return bool(_LATER.search(name)) - bool(_EARLIER.search(name))


def are_named_as_pair(before: str, after: str) -> bool:
    return bool(_EARLIER.search(before) or _LATER.search(after))


def has_before_and_after(snapshot: Snapshot) -> bool:
    """Returns whether the names of the traces show that they are meant to be compared."""
    names = chosen_sides(sides_in(traces_in(snapshot)), ())
    return names is not None and _order_hint(names[0]) < _order_hint(names[1])


def has_only_ranks_of_one_run(snapshot: Snapshot) -> bool:
    """Returns whether every trace is of another rank, so that none came before or after the others."""
    ranks = [file.rank for file in without_copies(traces_in(snapshot)).values()]
    return None not in ranks and len(set(ranks)) == len(ranks) and not has_before_and_after(snapshot)


def chosen_sides(sides: Mapping[str, Side], chosen: tuple[str, ...]) -> tuple[str, str] | None:
    """Returns the names of the sides before and after. They are guessed, unless both in `chosen` exist."""
    if len(chosen) == 2 and all(name in sides for name in chosen):
        return chosen[0], chosen[1]
    outermost: list[str] = []
    covered: set[str] = set()
    for name, side in sides.items():
        if covered.isdisjoint(side):
            outermost.append(name)
            covered.update(side)

    def age(name: str) -> tuple[int, int]:
        return _order_hint(name), max(file.modified_ns for file in sides[name].values())

    names = sorted(outermost if len(outermost) > 1 else sides, key=age)
    return (names[0], names[-1]) if len(names) > 1 else None
