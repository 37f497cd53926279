"""The lines of a metric's file: milliseconds, value and step, and perhaps a dataset's name and digest."""

import numpy as np

from tbdesk.features.trackers.following.metric_files import MetricLines, plain_columns, point_arrays, whole_number
from tbdesk.formats.lines.parser import Lines, quoted
from tbdesk.model.chunks import PointArrays


class MlflowMetricParser:
    def __init__(self) -> None:
        self._has_steps = False
        """Very old files have none."""

    def parse(self, lines: Lines) -> MetricLines:
        if (columns := plain_columns(lines.data, lines.count, b" ", 3, value_column=1)) is not None:
            milliseconds, values, steps = columns
            self._has_steps = self._has_steps or lines.cut is None
            return MetricLines(PointArrays(steps.astype(np.int64), milliseconds / 1000, values))
        rows = []
        for number, line in enumerate(lines.text.split("\n"), lines.first):
            if not (words := line.split(None, 3)):
                continue
            try:
                step = whole_number(words[2]) if len(words) > 2 or self._has_steps or lines.cut else 0
                rows.append((step, whole_number(words[0]) / 1000, float(words[1])))
            except (ValueError, IndexError):
                lines.skip(number, f"has {quoted(line)} instead of a time, a value and a step")
            else:
                self._has_steps = self._has_steps or (len(words) > 2 and lines.cut is None)
        return MetricLines(point_arrays(rows))
