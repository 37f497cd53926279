"""An iteration log: everything that one job printed. Only the step lines are read."""

import os
import re

import numpy as np

from tbdesk.features.jobs.formats.salus.grammar import JOB_NAME, TIMED_STEP, UNTIMED_STEP
from tbdesk.features.jobs.model import IterationLog
from tbdesk.formats.lines.cells import CellColumn
from tbdesk.formats.lines.columns import TimeReader
from tbdesk.formats.lines.parser import Columns, Lines
from tbdesk.model.text import encodable
from tbdesk.storage.compression import plain_name

_LOOKS_LIKE_A_STEP = re.compile(r": step \d+, *(?:loss|perplexity)|^\d+\t(?:images/sec|\S+ examples)", re.IGNORECASE)
_WHOLE_LOSS = re.compile(r"\.\d{3}|nan|inf")
_TIMED, _WORDS, _TRAINING, _INFERENCE = range(4)


class IterationParser:
    def __init__(self, path: str) -> None:
        self._path = path
        self._times = TimeReader(["2000-01-01 00:00:00"], ".", None)

    def parse(self, lines: Lines) -> Columns:
        rows, stamps, numbers = [], [], []
        for number, line in enumerate(lines.text.split("\n"), lines.first):
            if "sec/batch" in line and (match := TIMED_STEP.search(line)):
                stamp, step, loss, speed, unit, duration = match.groups()
                rows.append((step, loss, speed, duration, _WORDS if unit.lower() == "wps" else _TIMED))
            elif (match := UNTIMED_STEP.match(line)) and (
                number != lines.cut or not match[3] or _WHOLE_LOSS.search(match[3])
            ):
                stamp = ""
                step, mean, loss, speed = match.groups()
                rows.append((step, loss or "nan", mean or speed, "nan", _TRAINING if mean else _INFERENCE))
            else:
                if number != lines.cut and _LOOKS_LIKE_A_STEP.search(line):
                    lines.skip(number, "is a step line that cannot be read")
                continue
            stamps.append(stamp)
            numbers.append(number)
        times, flaws = self._times.read(CellColumn.of(stamps))
        cells = np.array(rows, np.float64).reshape(-1, 5)
        keep = np.ones(len(rows), np.bool_)
        for index in flaws:
            lines.skip(numbers[index], "has an impossible date")
            keep[index] = False
        return {"time": times[keep], "cells": cells[keep]}

    def build(self, columns: Columns, problems: list[str]) -> IterationLog:
        times, cells = columns["time"], columns["cells"]
        has_time = ~np.isnan(times)
        is_timed = bool(has_time.any())
        if is_timed:  # A log with timed and untimed lines reports the same steps twice.
            order = np.flatnonzero(has_time)[np.argsort(times[has_time], kind="stable")]
            times, cells = times[order], cells[order]
        steps, losses, speeds, durations, line_kinds = np.ascontiguousarray(cells.T)
        name = encodable(plain_name(os.path.basename(self._path)))
        match = JOB_NAME.fullmatch(name)
        batch = name.partition(".")[0].split("_")[1:2] if match or name.endswith(".output") else []
        return IterationLog(
            self._path,
            match["job"] if match else name,
            int(match["number"]) if match else None,
            int(batch[0]) if batch and re.fullmatch("[0-9]{1,9}", batch[0]) else None,
            steps.astype(np.int64),
            times if is_timed else None,
            durations if is_timed else None,
            speeds,
            losses if (line_kinds != _INFERENCE).any() else None,
            counts_words=bool((line_kinds == _WORDS).any()),
            is_running_mean=bool((line_kinds == _TRAINING).any()),
        )
