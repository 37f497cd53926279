"""Projects the steps of one embedding, each turned to match the steps beside it."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tbdesk.features.embeddings.analysis.alignment import PointLayout, label_hashes, rotation_towards
from tbdesk.features.embeddings.analysis.pca import principal_components
from tbdesk.features.embeddings.analysis.tsne import INPUT_DIMENSIONS, TsneError, run_tsne
from tbdesk.features.embeddings.formats.messages import FileMessages
from tbdesk.features.embeddings.model import Embedding, EmbeddingStep
from tbdesk.features.embeddings.options import ProjectionMethod, ProjectionSettings
from tbdesk.features.embeddings.points import EmbeddedPoints, read_points
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.model.text import encodable
from tbdesk.series.reduction import Floats

ReportProgress = Callable[[str, float], None]
"""Takes what is being done, and the part of it that is done. That part is 0 while it is unknown."""

_MAX_BYTES_BETWEEN = 32 << 20
_MAX_KEPT_POINTS = 4_000_000


class StepProjection(NamedTuple):
    layout: PointLayout
    settings: ProjectionSettings
    rotation: Floats
    """For PCA, each row is the direction in which a principal component points in the picture."""
    variance_ratios: tuple[float, ...] = ()


class ProjectedStep(NamedTuple):
    step: EmbeddingStep
    points: EmbeddedPoints
    projection: StepProjection
    problems: tuple[Problem, ...]
    tsne_failure: str = ""
    """Why PCA is shown although t-SNE was asked for."""


class UnreadableStep(Exception):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("; ".join(map(short_problem, problems)))
        self.problems = problems


def short_problem(problem: Problem) -> str:
    return f"{encodable(os.path.basename(problem.path))} {problem.message}"


class StepProjector:
    """Keeps the projections of one embedding, and the vectors of one step. One thread at a time may use it."""

    def __init__(self) -> None:
        self._projections: dict[ProjectionSettings, dict[EmbeddingStep, StepProjection]] = {}
        self._loaded: tuple[EmbeddingStep, EmbeddedPoints, tuple[Problem, ...]] | None = None

    def project(
        self, embedding: Embedding, step: EmbeddingStep, settings: ProjectionSettings, report: ReportProgress
    ) -> Pausable[ProjectedStep]:
        """Raises UnreadableStep."""
        pca_settings = ProjectionSettings(dimensions=settings.dimensions)
        for other in self._steps_on_the_way(embedding, step, pca_settings):
            try:
                yield from self._pca(other, pca_settings, report)
            except UnreadableStep:
                continue  # It is reported when that step is shown.
        projection = yield from self._pca(step, pca_settings, report)
        points, problems = yield from self._read(step, report)
        failure = ""
        if settings.method is ProjectionMethod.TSNE:
            try:
                projection = yield from self._tsne(step, points, projection.layout, settings, report)
            except TsneError as error:
                failure = str(error)
        return ProjectedStep(step, points, projection, problems, failure)

    def _steps_on_the_way(
        self, embedding: Embedding, step: EmbeddingStep, settings: ProjectionSettings
    ) -> list[EmbeddingStep]:
        """The latest step is never turned. Going back from it one step at a time keeps all neighbours alike.

        Large steps are passed over, as reading them would take too long.
        """
        nearest = self._nearest(step, settings)
        start = nearest.step if nearest else embedding.steps[-1].step
        between = [one for one in embedding.steps if min(start, step.step) < one.step < max(start, step.step)]
        if sum(one.byte_count for one in between) > _MAX_BYTES_BETWEEN:
            between = []
        between.sort(key=lambda one: abs(one.step - start))
        return between if nearest else [embedding.steps[-1], *between]

    def _nearest(self, step: EmbeddingStep, settings: ProjectionSettings) -> EmbeddingStep | None:
        known = reversed(self._projections.get(settings, {}))
        return min(known, key=lambda one: abs(one.step - step.step), default=None)

    def _read(
        self, step: EmbeddingStep, report: ReportProgress
    ) -> Pausable[tuple[EmbeddedPoints, tuple[Problem, ...]]]:
        if self._loaded is None or self._loaded[0] != step.files:
            self._loaded = None
            messages = FileMessages()
            points = yield from read_points(step, messages, partial(report, f"Reading step {step.step:,}…"))
            if points is None:
                raise UnreadableStep(messages.problems)
            self._loaded = step.files, points, tuple(messages.problems)
        return self._loaded[1:]

    def _pca(
        self, step: EmbeddingStep, settings: ProjectionSettings, report: ReportProgress
    ) -> Pausable[StepProjection]:
        if known := self._projections.get(settings, {}).get(step.files):
            return known
        points, _ = yield from self._read(step, report)
        report("Computing the PCA…", 0)
        found = yield from principal_components(points.vectors, settings.dimensions)
        layout = PointLayout(found.coordinates, label_hashes(points.labels), found.directions)
        return self._keep_aligned(step, layout, settings, tuple(found.variance_ratios.tolist()))

    def _tsne(
        self,
        step: EmbeddingStep,
        points: EmbeddedPoints,
        start: PointLayout,
        settings: ProjectionSettings,
        report: ReportProgress,
    ) -> Pausable[StepProjection]:
        """It starts from the aligned PCA, so that clusters settle in the same places at each step."""
        if known := self._projections.get(settings, {}).get(step.files):
            return known
        report("t-SNE is finding neighbours…", 0)
        reduced = yield from principal_components(points.vectors, min(INPUT_DIMENSIONS, points.vectors.shape[1]))
        is_drawn = np.isfinite(start.coordinates[:, 0])
        coordinates = np.full_like(start.coordinates, np.nan)
        coordinates[is_drawn] = yield from run_tsne(
            reduced.coordinates[is_drawn], start.coordinates[is_drawn], settings, partial(report, "Computing t-SNE…")
        )
        return self._keep_aligned(step, PointLayout(coordinates, start.label_hashes), settings, ())

    def _keep_aligned(
        self, step: EmbeddingStep, layout: PointLayout, settings: ProjectionSettings, ratios: tuple[float, ...]
    ) -> StepProjection:
        kept = self._projections.setdefault(settings, {})
        nearest = self._nearest(step, settings)
        rotation = rotation_towards(layout, kept[nearest].layout) if nearest else np.eye(settings.dimensions)
        projection = kept[step.files] = StepProjection(layout.turned(rotation), settings, rotation, ratios)
        while len(kept) > 2 and sum(len(one.layout.coordinates) for one in kept.values()) > _MAX_KEPT_POINTS:
            del kept[next(iter(kept))]
        return projection
