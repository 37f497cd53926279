"""Follows one DVCLive folder."""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tbdesk.features.trackers.dvclive.metric_lines import DvcliveMetricParser
from tbdesk.features.trackers.dvclive.reader import (
    IMAGES_FOLDER,
    METRICS_FOLDER,
    PARAMS_FILE,
    SUMMARY_FILE,
    DvcliveFolder,
)
from tbdesk.features.trackers.following.cursor import ReadResults
from tbdesk.features.trackers.following.images import FoundImage
from tbdesk.features.trackers.following.metric_files import MetricFiles
from tbdesk.features.trackers.following.names import as_name, tag_of_file
from tbdesk.features.trackers.following.small_files import SmallFiles
from tbdesk.features.trackers.media import ImageFile
from tbdesk.formats.configs.flattening import MAX_DEPTH, MAX_KEYS, flattened
from tbdesk.formats.configs.inert_yaml import read_yaml
from tbdesk.formats.growing import GrowingSegment
from tbdesk.formats.interface import ClaimedFile
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem, json_fault
from tbdesk.model.run import HParams, RunPart, Segment
from tbdesk.model.tracking import TrackedRun

_STEPPED_IMAGE = re.compile(r"(.+)/([0-9]{1,18})\.\w+")
_MAX_STEP = 2.0**62


class DvcliveRun:
    def __init__(self, folder: DvcliveFolder) -> None:
        self._folder = folder
        self._small_files = SmallFiles()
        self._metrics = MetricFiles(folder.path, DvcliveMetricParser)
        self._params_text = ""
        self._hparams: HParams = {}
        self._params_messages: list[str] = []
        self._summary_messages: list[str] = []
        self._shown_versions = (-1, -1)

    def close_files(self) -> None:
        pass

    def read_changes(self, files: Sequence[ClaimedFile], results: ReadResults) -> Pausable[None]:
        path = self._folder.path
        yield from self._small_files.read_changes([file for file in files if "/" not in file.name], results)
        tables = [file for file in files if file.name.startswith(METRICS_FOLDER)]
        metrics = {tag_of_file(file.name, METRICS_FOLDER, ".tsv"): file for file in tables}
        yield from self._metrics.read_changes(metrics, results)
        images = [file.name for file in files if file.name.startswith(IMAGES_FOLDER)]
        self._metrics.set_images(images, _found_images(path, images))
        if (text := self._small_files.texts.get(PARAMS_FILE, "")) != self._params_text:
            self._params_text, self._params_messages = text, []
            self._hparams = flattened(read_yaml(text, self._params_messages), "", self._params_messages)
        if (versions := (self._small_files.version, self._metrics.version)) != self._shown_versions:
            self._shown_versions = versions
            segment = self._with_summary(self._metrics.whole_segment(self._hparams), set(metrics))
            results.put("", RunPart("dvclive", (segment,), tracked=TrackedRun("DVCLive", name=self._folder.name)))
        for message in self._params_messages:
            results.problems.append(Problem(os.path.join(path, PARAMS_FILE), f"hyperparameters: {message}"))
        results.problems += [Problem(os.path.join(path, SUMMARY_FILE), message) for message in self._summary_messages]
        results.notes += self._metrics.images.notes

    def _with_summary(self, segment: Segment, plotted: set[str]) -> Segment:
        """A value that was logged with `plot=False` is only in the summary. It becomes one point, at the last step."""
        self._summary_messages = []
        try:
            summary = json.loads(self._small_files.texts.get(SUMMARY_FILE) or "{}", parse_int=float)
        except (ValueError, RecursionError) as error:
            self._summary_messages = [f"{json_fault(error)}; the values that have no plot are left out"]
            return segment
        values = dict(_numbers_in(summary, "", 0))
        step = values.pop("step", 0.0)
        tags = [tag for tag in values if tag not in plotted]
        if len(tags) > MAX_KEYS:
            self._summary_messages = [f"only its first {MAX_KEYS:,} values that have no plot were read"]
        added = GrowingSegment(segment.path)
        for tag in tags[:MAX_KEYS]:
            added.append(tag, [int(step) if abs(step) < _MAX_STEP else 0], math.nan, np.array([values[tag]]))
        extra = added.segment()
        return segment._replace(
            series={**segment.series, **extra.series},
            scalars={**segment.scalars, **extra.scalars},
            points=segment.points + extra.points,
            non_finite=segment.non_finite + extra.non_finite,
        )


def _numbers_in(summary: Any, prefix: str, depth: int) -> Iterator[tuple[str, float]]:
    for key, value in summary.items() if isinstance(summary, dict) and depth < MAX_DEPTH else ():
        tag = as_name(prefix + key)
        if isinstance(value, float):
            yield tag, value
        elif value in ("nan", "inf", "-inf"):
            yield tag, float(value)
        else:
            yield from _numbers_in(value, f"{tag}/", depth + 1)


def _found_images(folder: str, paths: Iterable[str]) -> Iterator[FoundImage]:
    """DVCLive gives images no step, so its users name them `<tag>/<step>.png`."""
    for path in paths:
        name = tag_of_file(path, IMAGES_FOLDER)
        match = _STEPPED_IMAGE.fullmatch(name)
        tag, step = (match[1], int(match[2])) if match else (name, 0)
        yield FoundImage(tag, step, math.nan, ImageFile(folder, path))
