"""Draws the meshes on screen: a quick draft at once, and the whole mesh on another thread when the camera rests."""

import threading
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from tbdesk.charts.camera import SceneProjection
from tbdesk.features.meshes.rendering.picture import DRAFT, MeshLook, MeshPicture, render, render_whole
from tbdesk.features.meshes.samples import MeshFacts
from tbdesk.model.meshes import Mesh
from tbdesk.model.pausing import Pausable, finish_unless
from tbdesk.model.text import counted
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.latest_task import LatestTaskRunner


@dataclass(frozen=True, eq=False)
class ShownMesh:
    whole: Mesh
    thinned: Mesh
    facts: MeshFacts


class _WantedPicture(NamedTuple):
    inputs: Hashable
    work: Callable[[], Pausable[tuple[MeshPicture, str]]]
    stop: threading.Event


class MeshPictures(QObject):
    """Use it on the GUI thread. A key is the title of a chart."""

    finished = Signal(str)

    def __init__(self, group: ChartGroup) -> None:
        super().__init__(group)
        self._group = group
        self._wanted: dict[str, _WantedPicture] = {}
        self._finished: dict[str, tuple[Hashable, tuple[MeshPicture, str]]] = {}
        self._runner = LatestTaskRunner(self)
        self._runner.finished.connect(self._start_next)

    @property
    def idle(self) -> bool:
        return self._runner.idle

    def keep_only(self, keys: Collection[str]) -> None:
        for key in self._finished.keys() - keys:
            del self._finished[key]
        for key in self._wanted.keys() - keys:
            self._wanted.pop(key).stop.set()

    def draw(
        self, key: str, shown: ShownMesh, projection: SceneProjection, look: MeshLook, density: float
    ) -> Pausable[tuple[MeshPicture, str]]:
        inputs = (
            shown,
            projection.box,
            projection.axes.tobytes(),
            projection.centre.tobytes(),
            projection.scale,
            look,
            density,
        )
        if key in self._wanted and self._wanted[key].inputs != inputs:
            self._wanted.pop(key).stop.set()
        if key in self._finished and self._finished[key][0] == inputs:
            return self._finished[key][1]
        self._finished.pop(key, None)
        picture = yield from render(shown.thinned, projection, look, density, DRAFT)
        is_dragged = self._group.is_panning
        if not is_dragged and key not in self._wanted:
            work = partial(render_whole, shown.whole, projection, look, density)
            self._wanted[key] = _WantedPicture(inputs, work, threading.Event())
            self._start_next()
        if picture.drawn == (len(shown.whole.faces) or len(shown.whole.vertices)):
            return picture, ""
        drawn = counted(picture.drawn, "face" if len(shown.whole.faces) else "point")
        return picture, f"Showing only {drawn} {'while you drag' if is_dragged else 'so far…'}"

    def _start_next(self) -> None:
        if self._runner.idle and self._wanted:
            key, wanted = next(iter(self._wanted.items()))
            self._runner.run(partial(_attempt, wanted), partial(self._take, key, wanted))

    def _take(self, key: str, wanted: _WantedPicture, result: tuple[MeshPicture, str] | None) -> None:
        if self._wanted.get(key) is wanted:
            del self._wanted[key]
        if result and not wanted.stop.is_set():
            self._finished[key] = wanted.inputs, result
            self.finished.emit(key)


def _attempt(wanted: _WantedPicture) -> tuple[MeshPicture, str] | None:
    try:
        return finish_unless(wanted.stop, wanted.work())
    except Exception:
        wanted.stop.set()  # Or it would be tried again for ever.
        raise
