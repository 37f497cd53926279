"""Encoded images as pixels. It is not for the GUI thread."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QByteArray, QDataStream
from PySide6.QtGui import QImage, QImageReader

from tbdesk.formats.clips import IMAGES, suffix_for
from tbdesk.model.media import MediaError

MOST_PIXELS = 50_000_000
"""Of one step: all its samples, and all their frames."""
_MOST_FRAMES = 2000


class DecodedImage(NamedTuple):
    data: bytes
    frames: list[QImage]
    shown: list[QImage]
    """The same, with brightness and contrast applied."""
    delay: float
    is_cut: bool

    @property
    def pixels(self) -> int:
        return self.frames[0].width() * self.frames[0].height() * len(self.frames)

    def frame_at(self, seconds: float) -> int:
        return int(seconds / self.delay) % len(self.frames)


def decode(data: bytes, room: int, brightness: int, contrast: int) -> DecodedImage:
    """Only formats that are plain pixels: an SVG could name other files. Raises Unshowable."""
    if (suffix := suffix_for(data, IMAGES)) == "bin":
        raise MediaError("it is no PNG, JPEG, GIF or BMP" if data else "it is empty")
    # A buffer that Qt makes itself. One of ours would ask for the GIL under a lock that the window takes for its icons.
    stream = QDataStream(QByteArray(data))
    (reader := QImageReader(stream.device(), suffix.encode())).setAutoDetectImageFormat(False)
    width, height = (size := reader.size()).width(), size.height()
    if width * height > room:
        raise MediaError(f"{width:,} × {height:,} is too large; a step may have {MOST_PIXELS // 10**6} million pixels")
    frames, delays = list[QImage](), list[int]()
    most = min(_MOST_FRAMES, room // max(1, width * height)) if suffix == "gif" else 1
    while len(frames) < most and not (frame := reader.read()).isNull():
        is_plain = frame.format() == QImage.Format.Format_Grayscale8 or frame.depth() == 32
        frames.append(frame if is_plain or frame.depth() > 8 else frame.convertToFormat(QImage.Format.Format_ARGB32))
        delays.append(reader.nextImageDelay())
    if not frames:
        raise MediaError(f"it is a damaged {suffix.upper()}")
    shown = [_adjusted(frame, brightness, contrast) for frame in frames] if brightness or contrast else frames
    return DecodedImage(
        data,
        frames,
        shown,
        max(20, sum(delays) / len(delays) or 100) / 1000,
        len(frames) == most and reader.canRead() and suffix == "gif",
    )


def _adjusted(frame: QImage, brightness: int, contrast: int) -> QImage:
    """At either end of its scale, each is a factor of 8."""
    levels = np.arange(256) * 8 ** (brightness / 100)
    table = ((levels - 127.5) * 8 ** (contrast / 100) + 127.5).round().clip(0, 255).astype(np.uint8)
    image = frame.convertToFormat(QImage.Format.Format_RGBA8888)
    colours = np.frombuffer(image.bits(), np.uint8).reshape(image.height(), -1, 4)
    for top in range(0, len(colours), 64):  # In strips, between which the window gets its turn.
        colours[top : top + 64, :, :3] = table[colours[top : top + 64, :, :3]]
    return image
