"""Embeddings as DataFrames."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tbdesk.features.embeddings.cloud import PointCloud
from tbdesk.features.embeddings.formats.labels import Labels
from tbdesk.features.embeddings.formats.messages import FileMessages
from tbdesk.features.embeddings.model import Embedding, EmbeddingStep
from tbdesk.features.embeddings.options import ProjectionSettings
from tbdesk.features.embeddings.points import read_points
from tbdesk.features.embeddings.projecting import ProjectedStep, StepProjector, UnreadableStep
from tbdesk.model.pausing import finish
from tbdesk.model.problem import Problem
from tbdesk.model.text import unique_name
from tbdesk.series.reduction import Floats

_COLUMNS = ("run", "tag", "step", "point", "vector")


def points_frame(own_columns: Mapping[str, Any], labels: Labels) -> pd.DataFrame:
    """A column of labels whose name is taken gets a number after it."""
    columns = dict(own_columns)
    for name, texts in labels.items():
        columns[unique_name(name, columns)] = _typed(texts)
    return pd.DataFrame(columns)


def _typed(texts: list[str]) -> Any:
    """Labels become numbers only if nothing is lost by it, as it would be for `007`, or `1.10` beside `1.1`."""
    column = pd.Series([text or None for text in texts])
    if not any(texts) or column.str.match(r"0[0-9]|[0-9]{19}").any():
        return column
    try:
        numbers = pd.to_numeric(column)
    except ValueError:
        return column
    return numbers if numbers.nunique(dropna=False) == column.nunique(dropna=False) else column


def _coordinate_columns(coordinates: Floats) -> dict[str, Any]:
    return dict(zip("xyz", coordinates.T, strict=False))


def cloud_frame(cloud: PointCloud) -> pd.DataFrame:
    """The highlighted points in the order of their list, or else all points."""
    coordinates = cloud.source.projection.layout.coordinates
    columns = {"point": np.arange(len(coordinates)), **_coordinate_columns(coordinates)}
    if cloud.nearest and cloud.marked is not None:
        columns["distance"] = np.zeros(len(coordinates))
        columns["distance"][cloud.nearest.points] = cloud.nearest.distances
    frame = points_frame(columns, cloud.source.points.labels)
    return frame if cloud.marked is None else frame.iloc[cloud.marked]


def embeddings_frame(
    embeddings: Sequence[Embedding], step: int | None, settings: ProjectionSettings | None, problems: list[Problem]
) -> pd.DataFrame:
    """Raises ValueError if t-SNE is asked for and cannot be computed."""
    frames: list[pd.DataFrame] = []
    ratios = {}
    messages = FileMessages()
    for embedding in embeddings:
        projector, steps_frames = StepProjector(), []
        for one in reversed([one for one in embedding.steps if step in (None, one.step)]):
            coordinates = {}
            if settings is None:
                points = finish(read_points(one, messages))
            elif projected := _projected(projector, embedding, one, settings, messages):
                points, coordinates = projected.points, _coordinate_columns(projected.projection.layout.coordinates)
                if projected.projection.variance_ratios:
                    ratios[embedding.name, one.step] = list(projected.projection.variance_ratios)
            else:
                points = None
            if points:
                values = embedding.run, embedding.tag, one.step, np.arange(len(points.vectors)), list(points.vectors)
                steps_frames.append(points_frame(dict(zip(_COLUMNS, values, strict=True)) | coordinates, points.labels))
        frames += reversed(steps_frames)
    problems += messages.problems
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(_COLUMNS))
    if ratios:
        frame.attrs["variance_explained"] = [
            {"embedding": name, "step": number, "ratios": values} for (name, number), values in sorted(ratios.items())
        ]
    return frame


def _projected(
    projector: StepProjector,
    embedding: Embedding,
    step: EmbeddingStep,
    settings: ProjectionSettings,
    messages: FileMessages,
) -> ProjectedStep | None:
    try:
        projected = finish(projector.project(embedding, step, settings, lambda text, part: None))
    except UnreadableStep as error:
        messages.problems += error.problems
        return None
    if projected.tsne_failure:
        raise ValueError(projected.tsne_failure)
    messages.problems += projected.problems
    return projected
