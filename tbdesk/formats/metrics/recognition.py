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
_JOB_COLUMN = re.compile("submit|creationtime|^jobid")
_RAY_BOOKKEEPING = ("pid", "timestamp", "time_total_s", "training_iteration", "trial_id", "date", "hostname", "node_ip")


class MetricsColumns(NamedTuple):
    """The names of the columns that are not curves. A name is empty if the table lacks that column."""

    step: str
    clock: str
    run: str
    tag: str
    """`tag` and `value` are set for a table that has a row for each point."""
    value: str
    is_ray: bool

    def tag_of(self, name: str) -> str:
        """Returns the tag that the same framework uses in event files, or "" if the column is not a curve."""
        if self.is_ray:
            return "" if name in _RAY_BOOKKEEPING or name.startswith("config/") else f"ray/tune/{name}"
        return "" if name in (self.step, self.run, self.tag) or name.startswith("Unnamed: ") else name


def roles_of(names: Iterable[str]) -> MetricsColumns:
    listed = list(names)
    by_key = {folded(name): name for name in reversed(listed)}
    first_key = folded(listed[0]) if listed else ""

    def first(*keys: str) -> str:
        return next((by_key[key] for key in keys if key in by_key), "")

    tag = first("tag", "metric", "key", "name") if "value" in by_key else ""
    is_ray = {"trainingiteration", "timethisiters"} <= by_key.keys()
    run_keys = ["run"]
    if not is_ray:
        run_keys += ["split", "subset"]
        if first_key in ("seed", "phase", "mode"):  # In any other column, these may be curves.
            run_keys.append(first_key)
    run = first(*run_keys)
    return MetricsColumns(first(*_STEPS), first(*_CLOCKS), run, tag, first("value") if tag else "", is_ray)


def find_table(head: Head) -> TableLayout | None:
    """Returns None for a table of jobs, even if it has a column of epochs."""
    answers = head.answers()
    for layout in candidates(head, _HINT):
        names = layout.names
        if names in answers.by_header or any(_JOB_COLUMN.search(folded(name)) for name in names):
            return None
        step = roles_of(names).step if len(names) > 1 else ""
        if not step or (answers.roles and set(answers.roles.values()) & set(names)):
            continue
        cells = [row[names.index(step)].lstrip("'=\"") for row in layout.sample(head)]
        numeric = sum(cell.lstrip("-")[:1].isdigit() for cell in cells)
        filled = sum(1 for cell in cells if cell)
        if 2 * numeric >= filled and (cells or len(layout.rows(head)) < 2):
            return layout
    return None


def first_objects(head: Head) -> list[dict[str, Any]]:
    """Returns an empty list unless the file is JSON Lines with a step."""
    lines = [line for line in head.lines(200) if line.strip()]
    objects = []
    for line in lines:
        if line.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                objects.append(json.loads(line))
    return objects if 2 * len(objects) >= len(lines) and roles_of(key for row in objects for key in row).step else []
