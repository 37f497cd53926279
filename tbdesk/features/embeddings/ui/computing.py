"""Computes the Embeddings panel's picture on other threads. Only the GUI thread may call this."""

import threading
import time
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from tbdesk.features.embeddings.cloud import Indices, point_cloud
from tbdesk.features.embeddings.model import Embedding, EmbeddingStep
from tbdesk.features.embeddings.options import EmbeddingOptions, ProjectionMethod, ProjectionSettings
from tbdesk.features.embeddings.projecting import ProjectedStep, StepProjector, UnreadableStep
from tbdesk.features.embeddings.ui.scene import CloudScene
from tbdesk.features.embeddings.ui.sprites import SpriteImages, read_sprites
from tbdesk.model.pausing import Pausable, finish_unless
from tbdesk.ui.latest_task import LatestTaskRunner

T = TypeVar("T")
_REPORT_SECONDS = 0.1


class _ProjectionRequest(NamedTuple):
    name: str
    files: EmbeddingStep
    settings: ProjectionSettings


class CloudComputer(QObject):
    """A projection may take minutes. Meanwhile the last one can still be coloured and searched."""

    ready = Signal(str, object)
    """It carries the embedding's name and a CloudScene."""
    failed = Signal(str)
    progressed = Signal(str, float)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.projecting, self.styling = LatestTaskRunner(self), LatestTaskRunner(self)
        self._projector, self._projector_name = StepProjector(), ""
        self._request: _ProjectionRequest | None = None
        self._projected: tuple[str, ProjectedStep] | None = None
        self._looks: tuple[EmbeddingOptions, Indices | None] = EmbeddingOptions(), None
        self._sprites: SpriteImages | None = None
        self._stop_projecting, self._stop_styling = threading.Event(), threading.Event()

    def show(
        self, embedding: Embedding, step: EmbeddingStep, options: EmbeddingOptions, lassoed: Indices | None
    ) -> None:
        has_new_looks = options != self._looks[0] or lassoed is not self._looks[1]
        self._looks = options, lassoed
        request = _ProjectionRequest(embedding.name, step.files._replace(sprites=step.sprites), options.projection)
        if request == self._request:
            if has_new_looks:
                self._style()
            return
        self.cancel()
        self._request = request
        if embedding.name != self._projector_name:
            self._projector, self._projector_name, self._projected = StepProjector(), embedding.name, None
        self._start_projecting(embedding, step, options.projection)

    def cancel(self) -> None:
        self._stop_projecting.set()
        self._stop_projecting = threading.Event()
        self.projecting.cancel()

    def forget(self, keeps_request: bool = False) -> None:
        """Stops all work and frees the vectors. With `keeps_request`, only another request starts new work."""
        self.cancel()
        self.styling.cancel()
        self._projector, self._projected, self._sprites = StepProjector(), None, None
        if not keeps_request:
            self._request = None

    def _start_projecting(self, embedding: Embedding, step: EmbeddingStep, wanted: ProjectionSettings) -> None:
        """t-SNE takes long, so an empty panel gets the PCA first."""
        is_preview = wanted.method is ProjectionMethod.TSNE and self._projected is None
        settings = ProjectionSettings(dimensions=wanted.dimensions) if is_preview else wanted

        def take(result: ProjectedStep | str | None) -> None:
            self._take_projection(embedding.name, result)
            if is_preview and self._projected:
                self._start_projecting(embedding, step, wanted)

        work = _project(self._projector, embedding, step, settings, self)
        self.projecting.run(partial(_finish_and_close, self._stop_projecting, work), take)

    def _take_projection(self, name: str, result: ProjectedStep | str | None) -> None:
        if isinstance(result, str):
            self._projected = None
            self.styling.cancel()
            self.failed.emit(result)
        elif result:
            self._projected = name, result
            self._style()

    def _style(self) -> None:
        if self._projected:
            name, projected = self._projected
            self._stop_styling.set()
            self._stop_styling = threading.Event()
            work = _scene(projected, *self._looks, self._sprites)
            self.styling.run(partial(_finish_and_close, self._stop_styling, work), partial(self._take_scene, name))

    def _take_scene(self, name: str, scene: CloudScene | None) -> None:
        if scene:
            self._sprites = scene.sprites
            self.ready.emit(name, scene)


def _finish_and_close(stop: threading.Event, work: Pausable[T]) -> T | None:
    """Closing the work ends a process that it has started."""
    with closing(work):
        return finish_unless(stop, work)


def _project(
    projector: StepProjector,
    embedding: Embedding,
    step: EmbeddingStep,
    settings: ProjectionSettings,
    computer: CloudComputer,
) -> Pausable[ProjectedStep | str]:
    """Returns a message if there is nothing to show."""
    last_report = "", 0.0

    def report(text: str, fraction: float) -> None:
        nonlocal last_report
        if text != last_report[0] or time.monotonic() > last_report[1] + _REPORT_SECONDS:
            last_report = text, time.monotonic()
            with suppress(RuntimeError):  # The window has been closed.
                computer.progressed.emit(text, fraction)

    try:
        return (yield from projector.project(embedding, step, settings, report))
    except UnreadableStep as error:
        return f"Step {step.step:,} cannot be shown: {error}."
    except MemoryError:
        return "There is not enough memory to project this embedding."


def _scene(
    projected: ProjectedStep, options: EmbeddingOptions, lassoed: Indices | None, sprites: SpriteImages | None
) -> Pausable[CloudScene]:
    sheet = projected.step.sprites if options.shows_sprites else None
    if sprites is None or sprites.sheet != sheet:
        sprites = read_sprites(sheet, len(projected.points.vectors)) if sheet else None
    return CloudScene((yield from point_cloud(projected, options, lassoed)), sprites)
