"""The images of one step, as tiles that all show the same part of themselves."""

import math
import time
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from tbdesk.charts.figure import Figure
from tbdesk.features.media.ui.content.decoding import MOST_PIXELS, DecodedImage, decode
from tbdesk.features.media.ui.content.placeholder import Placeholder, error_message_for, scene_figure
from tbdesk.formats.events.media import images_at
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.workspace.charts import ChartView

MOST_SAMPLES, _GAP = 1024, 4


def window_of(view: ChartView) -> QRectF:
    """In shares of an image's sides."""
    left, top = (min(max(limits.low or 0, 0), 0.9999) for limits in (view.x, view.y))
    side = min(max((view.x.high or 1) - left, 1e-4), 1 - left, 1 - top)
    return QRectF(left, top, side, side)


class Tiles:
    def __init__(self, samples: Sequence[DecodedImage | str]) -> None:
        """A text says why that sample is missing."""
        self.samples = samples
        self.pictures = [one for one in samples if isinstance(one, DecodedImage)]
        self.nbytes = sum(len(one.data) + 4 * one.pixels * (1 + (one.shown is not one.frames)) for one in self.pictures)
        self.is_animated = any(len(one.frames) > 1 for one in self.pictures)
        self.clock = 0.0
        """When it was last painted on the screen, which picks the frames."""

    def places(self, area: QRectF) -> Iterator[tuple[DecodedImage | str, QRectF]]:
        first, count = self.pictures[0].frames[0].size() if self.pictures else QSizeF(1, 1), len(self.samples)

        def scale(columns: int) -> float:
            return min(
                area.width() / columns / first.width(), area.height() / math.ceil(count / columns) / first.height()
            )

        columns = max(range(1, count + 1), key=scale)
        rows, gap = math.ceil(count / columns), min(_GAP, scale(columns) * first.width() / 8) * (count > 1)
        cell = (
            QSizeF(first) * scale(columns)
            if len(self.pictures) == count
            else QSizeF(area.width() / columns, area.height() / rows)
        )
        left, top = area.center().x() - columns * cell.width() / 2, area.center().y() - rows * cell.height() / 2
        for index, sample in enumerate(self.samples):
            room = QSizeF(max(1, cell.width() - gap), max(1, cell.height() - gap))
            size = (
                QSizeF(sample.frames[0].size()).scaled(room, Qt.AspectRatioMode.KeepAspectRatio)
                if isinstance(sample, DecodedImage)
                else room
            )
            x, y = left + (index % columns + 0.5) * cell.width(), top + (index // columns + 0.5) * cell.height()
            yield (
                sample,
                QRectF(
                    round(x - size.width() / 2),
                    round(y - size.height() / 2),
                    max(1, round(size.width())),
                    max(1, round(size.height())),
                ),
            )

    def paint(self, painter: QPainter, area: QRectF, view: ChartView, paint_style: PaintStyle) -> Pausable[None]:
        window, seconds = window_of(view), time.monotonic() if paint_style.medium is PaintTarget.SCREEN else 0
        self.clock = seconds or self.clock
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for sample, place in self.places(area):
            painter.fillRect(place, QColor(paint_style.theme.canvas))
            if isinstance(sample, str):
                yield from Placeholder(sample).paint(painter, place.adjusted(6, 0, -6, 0), view, paint_style)
                continue
            image = sample.shown[sample.frame_at(seconds)]
            width, height = image.width(), image.height()
            source = QRectF(
                window.left() * width, window.top() * height, window.width() * width, window.height() * height
            )
            if paint_style.medium is PaintTarget.SCREEN:
                _draw(painter, place, image, source, paint_style.density)
            else:  # Viewers of SVG and PDF would blur the pixels, so they are enlarged here.
                enlarged = QImage(
                    (place.size() * paint_style.density).toSize(), QImage.Format.Format_ARGB32_Premultiplied
                )
                enlarged.fill(0)
                with QPainter(enlarged) as own:
                    _draw(own, QRectF(enlarged.rect()), image, source, 1)
                painter.drawImage(place, enlarged)
            yield


def _draw(painter: QPainter, place: QRectF, image: QImage, source: QRectF, density: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, source.width() > place.width() * density)
    painter.drawImage(place, image, source)


def image_figure(title: str, points: Sequence[MediaPoint], brightness: int, contrast: int) -> Figure:
    """Not for the GUI thread."""
    samples: list[DecodedImage | str] = []
    room, count = MOST_PIXELS, 0
    for point in points:
        try:
            clips = images_at(point)
        except MediaError as error:
            clips, count = [], count + 1
            samples.append(error_message_for(point, error))
        for clip in clips[: max(0, MOST_SAMPLES - len(samples))]:
            try:
                samples.append(picture := decode(clip.data, room, brightness, contrast))
                room -= picture.pixels
            except MediaError as error:
                samples.append(error_message_for(point, error))
        count += len(clips)
    tiles, facts = Tiles(samples), [f"Step {points[0].step:,}", *[counted(count, "sample")] * (count > 1)]
    for picture in tiles.pictures[:1]:
        facts.append(f"{picture.frames[0].width():,} × {picture.frames[0].height():,}")
        facts += [counted(len(picture.frames), "frame")] * (len(picture.frames) > 1)
    facts += [f"brightness {brightness:+}, contrast {contrast:+}"] * bool(brightness or contrast)
    notes = [f"Only {len(samples):,} samples are shown"] * (len(samples) == MOST_SAMPLES < count + len(points) - 1)
    notes += ["It is too long, so only its first frames are shown"] * any(one.is_cut for one in tiles.pictures)
    return scene_figure(
        title, tiles if samples else Placeholder("No image was logged at this step."), " · ".join(facts), tuple(notes)
    )
