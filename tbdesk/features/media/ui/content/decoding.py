"""Decodes images. Do not call this on the GUI thread."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QByteArray, QDataStream
from PySide6.QtGui import QImage, QImageReader

from tbdesk.formats.clips import IMAGES, suffix_for
from tbdesk.model.media import MediaError

MAX_PIXELS = 50_000_000
"""The limit for one step, over all its samples and all their frames."""
_MAX_FRAMES = 2000


class DecodedImage(NamedTuple):
    data: bytes
    frames: list[QImage]
    shown: list[QImage]
    """The frames with brightness and contrast applied."""
    delay: float
    is_truncated: bool

    @property
    def pixels(self) -> int:
        return self.frames[0].width() * self.frames[0].height() * len(self.frames)

    @property
    def nbytes(self) -> int:
        copies = 1 if self.shown is self.frames else 2
        return len(self.data) + 4 * self.pixels * copies

    def frame_at(self, seconds: float) -> int:
        return int(seconds / self.delay) % len(self.frames)


def decode(data: bytes, pixel_budget: int, brightness: int, contrast: int) -> DecodedImage:
    """Accepts only raster formats, because an SVG could refer to other files. Raises MediaError."""
    suffix = suffix_for(data, IMAGES)
    if suffix == "bin":
        raise MediaError("the image is not a PNG, JPEG, GIF or BMP" if data else "the image is empty")
    # QDataStream makes Qt create the buffer. A buffer created in Python would wait for the GIL while Qt holds a lock
    # that the GUI thread needs to load icons, which is a deadlock.
    stream = QDataStream(QByteArray(data))
    reader = QImageReader(stream.device(), suffix.encode())
    reader.setAutoDetectImageFormat(False)
    size = reader.size()
    width, height = size.width(), size.height()
    if width * height > pixel_budget:
        raise MediaError(
            f"{width:,} × {height:,} is too large; the limit is {MAX_PIXELS // 10**6} million pixels per step"
        )
    frames, delays = list[QImage](), list[int]()
    max_frames = min(_MAX_FRAMES, pixel_budget // max(1, width * height)) if suffix == "gif" else 1
    while len(frames) < max_frames:
        frame = reader.read()
        if frame.isNull():
            break
        is_plain = frame.format() == QImage.Format.Format_Grayscale8 or frame.depth() == 32
        frames.append(frame if is_plain or frame.depth() > 8 else frame.convertToFormat(QImage.Format.Format_ARGB32))
        delays.append(reader.nextImageDelay())
    if not frames:
        raise MediaError(f"the {suffix.upper()} image is damaged")
    shown = [_adjusted(frame, brightness, contrast) for frame in frames] if brightness or contrast else frames
    delay_milliseconds = max(20, sum(delays) / len(delays) or 100)
    is_truncated = len(frames) == max_frames and reader.canRead() and suffix == "gif"
    return DecodedImage(data, frames, shown, delay_milliseconds / 1000, is_truncated)


def _adjusted(frame: QImage, brightness: int, contrast: int) -> QImage:
    """A brightness or contrast of 100 multiplies by 8, and one of -100 divides by 8."""
    levels = np.arange(256) * 8 ** (brightness / 100)
    table = ((levels - 127.5) * 8 ** (contrast / 100) + 127.5).round().clip(0, 255).astype(np.uint8)
    image = frame.convertToFormat(QImage.Format.Format_RGBA8888)
    colours = np.frombuffer(image.bits(), np.uint8).reshape(image.height(), -1, 4)
    for top in range(0, len(colours), 64):  # Work in strips, so that the GUI thread can run between them.
        colours[top : top + 64, :, :3] = table[colours[top : top + 64, :, :3]]
    return image
