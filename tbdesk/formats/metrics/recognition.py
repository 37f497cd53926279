"""Whether a file is a table of metrics, and what its columns mean."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from tbdesk.formats.lines.layout import TableLayout, candidates, folded
from tbdesk.formats.lines.parser import Head

_STEPS = (
    *("timestepstotal", "trainingiteration", "timetotaltimesteps", "totaltimesteps"),
    *("globalstep", "trainerglobalstep", "trainglobalstep", "step", "iteration", "iter", "steps", "epoch", "epochs"),
)
_CLOCKS = ("walltime", "timestamp", "time")
_HINT = re.compile("step|epoch|iter", re.IGNORECASE)
_OF_JOBS = re.compile("submit|creationtime|^jobid")
_RAYS_OWN = ("pid", "timestamp", "time_total_s", "training_iteration", "trial_id", "date", "hostname", "node_ip")


class MetricsColumns(NamedTuple):
    """The names of the columns that are no curves; empty where there is none."""

    step: str
    clock: str
    run: str
    tag: str
    """With `value`, in a table that has a row for each point."""
    value: str
    is_ray: bool

    def tag_of(self, name: str) -> str:
        """What the same writer calls it in an event file; empty if it is no curve."""
        if self.is_ray:
            return "" if name in _RAYS_OWN or name.startswith("config/") else f"ray/tune/{name}"
        return "" if name in (self.step, self.run, self.tag) or name.startswith("Unnamed: ") else name


def roles_of(names: Iterable[str]) -> MetricsColumns:
    listed = list(names)
    by_key, leader = {folded(name): name for name in reversed(listed)}, folded("".join(listed[:1]))

    def first(*keys: str) -> str:
        return next((by_key[key] for key in keys if key in by_key), "")

    tag = first("tag", "metric", "key", "name") if "value" in by_key else ""
    is_ray = {"trainingiteration", "timethisiters"} <= by_key.keys()
    # These may be curves too, unless they lead the row.
    leading = [key for key in ("seed", "phase", "mode") if key == leader]
    run = first("run", *("split", "subset", *leading) * (not is_ray))
    return MetricsColumns(first(*_STEPS), first(*_CLOCKS), run, tag, first("value") if tag else "", is_ray)


def find_table(head: Head) -> TableLayout | None:
    """A table of jobs may count epochs too."""
    answers = head.answers()
    for layout in candidates(head, _HINT):
        names = layout.names
        if names in answers.by_header or any(_OF_JOBS.search(folded(name)) for name in names):
            return None
        if (
            len(names) > 1
            and (step := roles_of(names).step)
            and not (answers.roles and set(answers.roles.values()) & set(names))
        ):
            cells = [row[names.index(step)].lstrip("'=\"") for row in layout.sample(head)]
            if 2 * sum(cell.lstrip("-")[:1].isdigit() for cell in cells) >= len(list(filter(None, cells))) and (
                cells or len(layout.rows(head)) < 2
            ):
                return layout
    return None


def first_objects(head: Head) -> list[dict[str, Any]]:
    """Nothing, unless the file is JSON Lines with a step."""
    lines, objects = [line for line in head.lines(200) if line.strip()], []
    for line in lines:
        with suppress(ValueError, RecursionError):
            objects += [json.loads(line)] if line.lstrip().startswith("{") else []
    return objects if 2 * len(objects) >= len(lines) and roles_of(key for one in objects for key in one).step else []
