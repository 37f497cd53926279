"""Which values of the other kinds go into a table or a folder."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from tbdesk.features.media.analysis.tracks import Track, tracks
from tbdesk.formats.clips import IMAGES, suffix_for
from tbdesk.formats.events.media import images_at
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.problem import Problem
from tbdesk.model.run import Kind, Run
from tbdesk.model.text import natural_key
from tbdesk.storage.output import replacing, safe_name
from tbdesk.tables.files import csv_text

T = TypeVar("T")
Pattern = str | re.Pattern[str] | None
Chosen = Sequence[tuple[str, Track]]
"""Each with its run's name."""


def chosen_tracks(runs: Iterable[Run], kind: Kind, run_pattern: Pattern, tag_pattern: Pattern) -> Chosen:
    return [
        (run.name, track)
        for run in runs
        if re.search(run_pattern or "", run.name)
        for track in sorted(tracks(run, kind), key=lambda track: natural_key(track.name))
        if any(re.search(tag_pattern or "", tag) for tag in (track.name, *track.tags))
    ]


def values_of(track: Track, read: Callable[[MediaPoint], T], problems: list[Problem]) -> Iterator[tuple[MediaPoint, T]]:
    for point in track.points():
        try:
            yield point, read(point)
        except MediaError as error:
            problems.append(Problem(point.path, f"{point.tag!r} in {point.place} was skipped: {error}", point.offset))


def samples_of(
    track: Track, read: Callable[[MediaPoint], list[T]], problems: list[Problem]
) -> Iterator[tuple[MediaPoint, int, T]]:
    """Numbered from 0 within each step."""
    step, number = None, 0
    for point, clips in values_of(track, read, problems):
        step, number = point.step, number * (point.step == step)
        for clip in clips:
            yield point, number, clip
            number += 1


def write_images(chosen: Chosen, folder: str, problems: list[Problem], report: Callable[[int, int], None]) -> int:
    """As RUN/TAG/STEP-SAMPLE.png, with an index that has the names as they were logged. Returns how many."""
    rows, homes, taken = [], dict[tuple[str, ...], str](), set[str]()

    def home(*names: str) -> str:
        """No two differ in case alone, as some file systems would take them for one."""
        if names not in homes:
            wanted = (f"{home(*names[:-1])}/" if names[1:] else "") + (safe_name(names[-1]) or "_")
            homes[names] = wanted if wanted.casefold() not in taken else f"{wanted}.{len(homes)}"
            taken.add(homes[names].casefold())
        return homes[names]

    for done, (run, track) in enumerate(chosen):
        for point, number, clip in samples_of(track, images_at, problems):
            name = f"{home(run, track.name)}/{point.step:08}-{number}.{suffix_for(clip.data, IMAGES)}"
            os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
            with replacing(path) as file:
                file.write(clip.data)
            rows.append(f"{name},{csv_text(run)},{csv_text(point.tag)},{point.step},{number},{point.wall_time}\n")
            report(done, len(chosen))
    if rows:
        with replacing(os.path.join(folder, "index.csv")) as file:
            file.write("".join(["file,run,tag,step,sample,wall_time\n", *rows]).encode())
    return len(rows)
