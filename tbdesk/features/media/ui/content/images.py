"""Paints the images of one step as tiles. All tiles are zoomed and panned together."""

import math
import time
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from tbdesk.charts.figure import Figure
from tbdesk.features.media.ui.content.decoding import MAX_PIXELS, DecodedImage, decode
from tbdesk.formats.events.media import images_at
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted, printable
from tbdesk.ui.charts.images import paintable_image
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.placeholder import Placeholder, error_message_for, scene_figure
from tbdesk.workspace.charts import ChartView

MAX_SAMPLES = 1024
_GAP = 4


def visible_part(view: ChartView) -> QRectF:
    """Returns the visible part of an image, in fractions of its width and height."""
    left, top = (min(max(limits.low or 0, 0), 0.9999) for limits in (view.x, view.y))
    side = min(max((view.x.high or 1) - left, 1e-4), 1 - left, 1 - top)
    return QRectF(left, top, side, side)


class Tiles:
    def __init__(self, samples: Sequence[DecodedImage | str]) -> None:
        """A string in `samples` is the reason why that sample cannot be shown."""
        self.samples = samples
        self.pictures = [sample for sample in samples if isinstance(sample, DecodedImage)]
        self.nbytes = sum(picture.nbytes for picture in self.pictures)
        self.is_animated = any(len(picture.frames) > 1 for picture in self.pictures)
        self.last_paint_time = 0.0
        """The time of the last paint on the screen, which decides the frame that each animation shows."""

    def places(self, area: QRectF) -> Iterator[tuple[DecodedImage | str, QRectF]]:
        """Yields each sample with the rectangle of its tile."""
        first = self.pictures[0].frames[0].size() if self.pictures else QSizeF(1, 1)
        count = len(self.samples)

        def scale(columns: int) -> float:
            return min(
                area.width() / columns / first.width(), area.height() / math.ceil(count / columns) / first.height()
            )

        columns = max(range(1, count + 1), key=scale)
        rows = math.ceil(count / columns)
        gap = min(_GAP, scale(columns) * first.width() / 8) if count > 1 else 0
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
        window = visible_part(view)
        seconds = time.monotonic() if paint_style.target is PaintTarget.SCREEN else 0
        self.last_paint_time = seconds or self.last_paint_time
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
            if paint_style.target is PaintTarget.SCREEN:
                _draw(painter, place, image, source, paint_style.density)
            else:  # Viewers of SVG and PDF would blur the pixels, so they are enlarged here.
                enlarged = paintable_image(
                    (place.size() * paint_style.density).toSize(), QImage.Format.Format_ARGB32_Premultiplied
                )
                enlarged.fill(0)
                with QPainter(enlarged) as image_painter:
                    _draw(image_painter, QRectF(enlarged.rect()), image, source, 1)
                painter.drawImage(place, enlarged)
            yield


def _draw(painter: QPainter, place: QRectF, image: QImage, source: QRectF, density: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, source.width() > place.width() * density)
    painter.drawImage(place, image, source)


def image_figure(title: str, points: Sequence[MediaPoint], brightness: int, contrast: int, unread: int) -> Figure:
    """Reads and decodes the images, so do not call it on the GUI thread. `unread` counts the step's other points."""
    samples: list[DecodedImage | str] = []
    pixel_budget = MAX_PIXELS
    count = unread
    captions: list[str] = []
    for point in points:
        try:
            clips = images_at(point)
        except MediaError as error:
            clips = []
            count += 1
            samples.append(error_message_for(point, error))
        for clip in clips[: max(0, MAX_SAMPLES - len(samples))]:
            try:
                picture = decode(clip.data, pixel_budget, brightness, contrast)
                samples.append(picture)
                pixel_budget -= picture.pixels
            except MediaError as error:
                samples.append(error_message_for(point, error))
        count += len(clips)
        captions += [clip.label for clip in clips if clip.label]
    samples = samples[:MAX_SAMPLES]
    tiles = Tiles(samples)
    facts = [f"Step {points[0].step:,}"]
    if count > 1:
        facts.append(counted(count, "sample"))
    if tiles.pictures:
        frames = tiles.pictures[0].frames
        facts.append(f"{frames[0].width():,} × {frames[0].height():,}")
        if len(frames) > 1:
            facts.append(counted(len(frames), "frame"))
    if brightness or contrast:
        facts.append(f"brightness {brightness:+}, contrast {contrast:+}")
    if captions:
        facts.append(printable(", ".join(f"“{caption}”" for caption in captions)[:300]))
    notes = []
    if count > len(samples):
        notes.append(f"Only {len(samples):,} samples are shown")
    if any(picture.is_truncated for picture in tiles.pictures):
        notes.append("Only the first frames of a long GIF are shown")
    scene = tiles if samples else Placeholder("No image was logged at this step.")
    return scene_figure(title, scene, " · ".join(facts), tuple(notes))
