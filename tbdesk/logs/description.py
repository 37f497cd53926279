"""The lines of a `Logs` object's repr: what was found, and the names that its methods take."""

from collections.abc import Iterable, Sequence

from tbdesk.model.problem import Problem
from tbdesk.model.run import tags_of
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import encodable, natural_key, printable

_MAX_LIST_CHARACTERS = 90
_MAX_LINE_CHARACTERS = 300
_MAX_SOURCES = 5
_MAX_PROBLEMS = 3


def described(snapshot: Snapshot, problems: Sequence[Problem]) -> list[str]:
    lines = []
    for source in snapshot.sources[:_MAX_SOURCES]:
        contents = "; ".join(f"{line.label}: {line.detail}" for line in source.summary)
        lines.append(f"in {source.label}: {contents or 'no logs'}")
    if len(snapshot.sources) > _MAX_SOURCES:
        lines.append(f"and {len(snapshot.sources) - _MAX_SOURCES:,} more paths")
    runs = snapshot.runs
    names: dict[str, Iterable[str]] = {
        "runs": [run.name for run in runs],
        "scalars": tags_of(runs),
        "hparams": {key for run in runs for key in run.hparams},
    }
    for kind, of_kind in names.items():
        if in_order := sorted(of_kind, key=natural_key):
            lines.append(f"{kind}: {_first_of(in_order)}")
    lines += [f"problem: {problem}" for problem in problems[:_MAX_PROBLEMS]]
    return [_shortened(printable(encodable(line))) for line in lines]


def _first_of(names: list[str]) -> str:
    text = names[0]
    for count, name in enumerate(names[1:], 1):
        if len(text) + len(name) > _MAX_LIST_CHARACTERS:
            return f"{text} and {len(names) - count:,} more"
        text += f", {name}"
    return text


def _shortened(line: str) -> str:
    """Cuts the middle, as a problem's cause comes after its path."""
    half = _MAX_LINE_CHARACTERS // 2
    return line if len(line) <= _MAX_LINE_CHARACTERS else f"{line[:half]}…{line[-half:]}"
