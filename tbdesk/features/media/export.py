"""Selects media values for export, and writes images to a folder."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from tbdesk.formats.clips import IMAGES, suffix_for
from tbdesk.formats.events.media import images_at
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.patterns import AnyPattern, safe_pattern
from tbdesk.model.problem import Problem
from tbdesk.model.run import Kind, Run
from tbdesk.model.text import natural_key
from tbdesk.runs.sample_files import SampleFiles
from tbdesk.runs.tracks import Track, tracks

T = TypeVar("T")
Pattern = str | re.Pattern[str] | None
Chosen = Sequence[tuple[str, Track]]
"""Pairs of a run's name and a track."""


def chosen_tracks(runs: Iterable[Run], kind: Kind, run_pattern: AnyPattern, tag_pattern: AnyPattern) -> Chosen:
    matches_run, matches_tag = safe_pattern(run_pattern).search, safe_pattern(tag_pattern).search
    return [
        (run.name, track)
        for run in runs
        if matches_run(run.name)
        for track in sorted(tracks(run, kind), key=lambda track: natural_key(track.name))
        if any(matches_tag(tag) for tag in (track.name, *track.tags))
    ]


def values_of(track: Track, read: Callable[[MediaPoint], T], problems: list[Problem]) -> Iterator[tuple[MediaPoint, T]]:
    for point in track.points():
        try:
            yield point, read(point)
        except MediaError as error:
            problems.append(_skipped(point, error))


def _skipped(point: MediaPoint, error: MediaError) -> Problem:
    offset = None if point.source else point.offset
    return Problem(point.path, f"{point.tag!r} in {point.place} was skipped: {error}", offset)


def samples_of(
    track: Track, read: Callable[[MediaPoint], list[T]], problems: list[Problem]
) -> Iterator[tuple[MediaPoint, int, T]]:
    """Yields each sample with its point and its number. Numbers start from 0 at each step.

    A record that cannot be read counts as one sample, as it does in the window.
    """
    step, number = None, 0
    for point in track.points():
        if point.step != step:
            step, number = point.step, 0
        try:
            clips = read(point)
        except MediaError as error:
            problems.append(_skipped(point, error))
            number += 1
            continue
        for clip in clips:
            yield point, number, clip
            number += 1


def write_images(chosen: Chosen, folder: str, problems: list[Problem], report: Callable[[int, int], None]) -> int:
    """Returns the number of images."""
    files = SampleFiles(folder)
    for done, (run, track) in enumerate(chosen):
        for point, number, clip in samples_of(track, images_at, problems):
            with files.new(run, track, point, number, suffix_for(clip.data, IMAGES)) as file:
                file.write(clip.data)
            report(done, len(chosen))
    return files.write_index()
