"""The rows of a table of groups."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from tbdesk.model.groups import Band, Centre, Group
from tbdesk.model.pausing import finish
from tbdesk.model.run import tags_of
from tbdesk.model.text import natural_key
from tbdesk.runs.curves import curves
from tbdesk.runs.spread import grid_of, line_of, spread_of, statistics_for

_ALWAYS = ("mean", "std", "min", "max")


class GroupTable:
    def __init__(
        self,
        groups: Sequence[Group],
        tag_pattern: str | re.Pattern[str] | None = None,
        centre: Centre = Centre.MEAN,
        band: Band = Band.STD,
    ) -> None:
        matches = re.compile(tag_pattern or "").search
        self.pairs = [
            (group, tag)
            for group in groups
            for tag in sorted(filter(matches, tags_of(run for run, _ in group.members)), key=natural_key)
        ]
        self._further = [name for name in statistics_for(centre, band) if name not in _ALWAYS]
        self.columns = ["group", "tag", "step", *_ALWAYS, "count", *self._further]
        self.left_out = self.superseded = 0
        """So far: the steps that thinned grids lack, and the points that restarts superseded."""

    def blocks(self) -> Iterator[tuple[str, str, list[NDArray[Any]]]]:
        """For each pair: the group's name, the tag, and the other columns."""
        for group, tag in self.pairs:
            lines = []
            for own in (curves(run, tag) for run in group.runs_with(tag)):
                self.superseded += sum(len(branch.steps) for curve in own for _, branch in curve.abandoned)
                columns = [curve.in_time_order() if curve.strays else curve.line for curve in own]
                lines.append(line_of([(column.steps, column.values) for column in columns]))
            if lines := [line for line in lines if len(line.x)]:
                grid = finish(grid_of(lines))
                self.left_out += grid.left_out
                runs, found = finish(spread_of(lines, grid.x, [*_ALWAYS, *self._further]))
                yield (
                    group.name,
                    tag,
                    [grid.x, *map(found.__getitem__, _ALWAYS), runs, *map(found.__getitem__, self._further)],
                )
