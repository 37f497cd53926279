"""DataFrames of histograms, images, text, audio, PR curves and tensors."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from tbdesk.features.media.analysis.texts import as_rows
from tbdesk.features.media.export import Chosen, samples_of, values_of
from tbdesk.formats.clips import IMAGES, sound_in, suffix_for
from tbdesk.formats.events.media import histogram_at, images_at, pr_curve_at, sounds_at, tensor_at
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.problem import Problem

_KEY_COLUMNS = ("run", "tag", "step", "wall_time")
_PR_COLUMNS = (
    "threshold",
    "true_positives",
    "false_positives",
    "true_negatives",
    "false_negatives",
    "precision",
    "recall",
)


def _frame(names: tuple[str, ...], blocks: Iterable[tuple[str, MediaPoint, tuple[Any, ...]]]) -> pd.DataFrame:
    """Each block has a run's name, a point, and a sequence of values for each column in `names`."""
    listed = list(blocks)
    if not listed:
        return pd.DataFrame(columns=[*_KEY_COLUMNS, *names])
    keys = pd.DataFrame(
        [(run, point.tag, point.step, point.wall_time) for run, point, _ in listed], columns=list(_KEY_COLUMNS)
    )
    frame = keys.loc[keys.index.repeat([len(block[2][0]) for block in listed])].reset_index(drop=True)
    for name, parts in zip(names, zip(*(block[2] for block in listed), strict=True), strict=True):
        frame[name] = (
            np.concatenate(parts) if isinstance(parts[0], np.ndarray) else [value for part in parts for value in part]
        )
    return frame


def _blocks(
    chosen: Chosen, read: Callable[[MediaPoint], tuple[Any, ...]], problems: list[Problem]
) -> Iterable[tuple[str, MediaPoint, tuple[Any, ...]]]:
    return ((run, point, block) for run, track in chosen for point, block in values_of(track, read, problems))


def histograms_frame(chosen: Chosen, problems: list[Problem]) -> pd.DataFrame:
    return _frame(("left", "right", "count"), _blocks(chosen, lambda point: histogram_at(point)[:3], problems))


def text_frame(chosen: Chosen, problems: list[Problem]) -> pd.DataFrame:
    def read(point: MediaPoint) -> tuple[Any, ...]:
        cells = [
            (row, column, text)
            for row, texts in enumerate(as_rows(tensor_at(point).array))
            for column, text in enumerate(texts)
        ]
        return tuple(zip(*cells, strict=True)) or ((), (), ())

    return _frame(("row", "column", "text"), _blocks(chosen, read, problems))


def images_frame(chosen: Chosen, problems: list[Problem], with_data: bool = True) -> pd.DataFrame:
    blocks = (
        (run, point, ([number], [suffix_for(clip.data, IMAGES)], [clip.data if with_data else len(clip.data)]))
        for run, track in chosen
        for point, number, clip in samples_of(track, images_at, problems)
    )
    return _frame(("sample", "format", "data" if with_data else "bytes"), blocks)


def _pr_block(point: MediaPoint) -> tuple[Any, ...]:
    table = pr_curve_at(point)
    return np.linspace(0, 1, table.shape[1]), *table


def _tensor_block(point: MediaPoint) -> tuple[Any, ...]:
    flat = tensor_at(point).array.ravel()
    return np.arange(len(flat)), flat.astype(str) if flat.dtype.kind == "c" else flat


def _sound_block(point: MediaPoint) -> tuple[Any, ...]:
    parts = [[np.empty(0, np.int64)] * 4]
    for number, sound in enumerate(sound_in(clip.data) for clip in sounds_at(point)):
        frames, channels = np.indices(sound.samples.shape).reshape(2, -1)
        parts.append([np.full(len(frames), number), channels, frames / sound.rate, sound.samples.ravel()])
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def panel_frame(panel: str, chosen: Chosen, step: int | None) -> pd.DataFrame:
    """Returns a panel's data for every step. Audio and tensors are large, so they have only the cursor's step.

    Values that cannot be read are skipped, because the panel already reports them.
    """
    if panel == "histograms":
        return histograms_frame(chosen, [])
    if panel == "text":
        return text_frame(chosen, [])
    if panel == "images":
        return images_frame(chosen, [], with_data=False)
    if panel == "pr-curves":
        return _frame(_PR_COLUMNS, _blocks(chosen, _pr_block, []))
    blocks = []
    for run, track in chosen:
        for point in map(track.point, track.rows_at(step)):
            with suppress(MediaError):
                blocks.append((run, point, _sound_block(point) if panel == "audio" else _tensor_block(point)))
    return _frame(("sample", "channel", "seconds", "value") if panel == "audio" else ("index", "value"), blocks)
