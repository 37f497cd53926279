"""Where the points of a scene appear in a picture. The projection is parallel."""

import math
from dataclasses import replace
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.clipping import Box
from tbdesk.series.reduction import Floats
from tbdesk.workspace.charts import Camera, UpAxis

_MARGIN = 1.06
_MAX_ZOOM = 100_000
_MIN_ZOOM = 0.1


class SceneSpace(Enum):
    PLANE = auto()
    """Two dimensions, with y up."""
    PAGE = auto()
    """Two dimensions, with y down."""
    SOLID = auto()
    """Three dimensions."""


# The rows are the scene's directions that point right, up and to the front before the scene is turned.
_UPRIGHT = {
    UpAxis.Y: np.eye(3),
    UpAxis.Z: np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
    UpAxis.MINUS_Y: np.diag([1, -1, -1]),
}


class SceneBounds(NamedTuple):
    """The box around everything in a scene. A flat scene has 0 for z."""

    space: SceneSpace
    low: tuple[float, ...]
    high: tuple[float, ...]
    radius: float = 0
    """For a solid scene: how far its points are from the box's centre at most. With 0, the corners count."""
    max_fitted_scale: float = math.inf
    """Fitting enlarges a small scene to no more than this many pixels per unit."""
    up: UpAxis = UpAxis.Y

    @classmethod
    def around(cls, points: NDArray[Any], space: SceneSpace) -> Self:
        """`points` has a row of two or three finite numbers for each point."""
        if not len(points):
            return cls(space, (0, 0, 0), (0, 0, 0))
        low, high = ([float(end(column)) for column in points.T] for end in (np.min, np.max))
        squares = sum(
            (column.astype(float) - (a + b) / 2) ** 2 for column, a, b in zip(points.T, low, high, strict=True)
        )
        return cls(space, (*low, 0)[:3], (*high, 0)[:3], math.sqrt(np.max(squares)))


class SceneProjection(NamedTuple):
    """Maps a scene to the pixels of `box`. Any thread may use it."""

    box: Box
    axes: Floats
    """The rows are the scene's directions that point right, down, and towards the viewer."""
    centre: Floats
    scale: float
    """Pixels per unit of the scene."""

    @property
    def middle(self) -> Floats:
        return np.array([(self.box.left + self.box.right) / 2, (self.box.top + self.box.bottom) / 2, 0])

    def to_pixels(self, points: NDArray[Any]) -> Floats:
        """Takes rows of two or three numbers. Returns three rows: x, y, and the nearness to the viewer, in pixels."""
        count = points.shape[1]
        turned: Floats = (self.axes[:, :count] * self.scale) @ (points - self.centre[:count]).T
        return turned + self.middle[:, None]

    def to_scene(self, x: float, y: float) -> Floats:
        """Returns the point at this pixel that is as far from the viewer as the centre."""
        point: Floats = self.centre + (np.array([x, y, 0]) - self.middle) @ self.axes / self.scale
        return point


def projection_of(camera: Camera | None, bounds: SceneBounds, box: Box) -> SceneProjection:
    camera = camera or Camera()
    width, height = max(box.right - box.left, 1), max(box.bottom - box.top, 1)
    axes = _axes(camera, bounds)
    if camera.centre:
        return SceneProjection(box, axes, np.array(camera.centre, float), min(width, height) / camera.span)
    low, high = np.array(bounds.low, float), np.array(bounds.high, float)
    across, down, _ = high - low
    if bounds.space is SceneSpace.SOLID:  # A ball is fitted, so that the size stays the same while the scene turns.
        across = down = 2 * bounds.radius or math.dist(low, high)
    units_per_pixel = _MARGIN * max(across / width, down / height) or 1 / min(width, height)
    return SceneProjection(box, axes, (low + high) / 2, min(1 / units_per_pixel, bounds.max_fitted_scale))


def turned(camera: Camera | None, right: float, down: float) -> Camera:
    """Turns the near side of the scene right and down, by so many degrees."""
    camera = camera or Camera()
    return replace(camera, azimuth=(camera.azimuth - right) % 360, elevation=min(max(camera.elevation + down, -90), 90))


def aimed(camera: Camera | None, bounds: SceneBounds, box: Box, centre: Floats, scale: float) -> Camera:
    """Returns a camera that has `centre` in the middle of `box`, at `scale` pixels per unit or the nearest limit."""
    low, high = scale_limits(bounds, box)
    side = max(min(box.right - box.left, box.bottom - box.top), 1)
    return replace(camera or Camera(), centre=tuple(map(float, centre)), span=float(side / min(max(scale, low), high)))


def scale_limits(bounds: SceneBounds, box: Box) -> tuple[float, float]:
    fitted_scale = projection_of(None, bounds, box).scale
    return fitted_scale * _MIN_ZOOM, fitted_scale * _MAX_ZOOM


def _axes(camera: Camera, bounds: SceneBounds) -> Floats:
    if bounds.space is not SceneSpace.SOLID:
        return np.diag([1.0, 1.0 if bounds.space is SceneSpace.PAGE else -1.0, 1.0])
    azimuth, elevation = math.radians(camera.azimuth), math.radians(camera.elevation)
    right = np.array([math.cos(azimuth), 0, -math.sin(azimuth)])
    level = math.cos(elevation)
    towards = np.array([math.sin(azimuth) * level, math.sin(elevation), math.cos(azimuth) * level])
    axes: Floats = np.array([right, np.cross(right, towards), towards]) @ _UPRIGHT[bounds.up]
    return axes
