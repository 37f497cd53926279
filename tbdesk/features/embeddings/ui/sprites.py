"""Decodes a sprite sheet. Do not call `read_sprites` on the GUI thread."""

from typing import NamedTuple

from PySide6.QtCore import QByteArray, QDataStream, QRectF
from PySide6.QtGui import QImage, QImageReader

from tbdesk.features.embeddings.formats.messages import FileMessages
from tbdesk.features.embeddings.formats.pieces import bytes_at
from tbdesk.features.embeddings.model import EmbeddingError, SpriteSheet
from tbdesk.formats.clips import IMAGES, suffix_for
from tbdesk.model.problem import Problem
from tbdesk.storage import headroom

_MAX_PIXELS = 8192 * 8192
_MAX_FILE_SIZE = 256 << 20


class SpriteImages(NamedTuple):
    sheet: SpriteSheet
    image: QImage
    """It is empty if the sheet could not be read."""
    problems: tuple[Problem, ...]

    @property
    def capacity(self) -> int:
        return (self.image.width() // self.sheet.cell_width) * (self.image.height() // self.sheet.cell_height)

    def cell(self, point: int) -> QRectF:
        width, height = self.sheet.cell_width, self.sheet.cell_height
        row, column = divmod(point, self.image.width() // width)
        return QRectF(column * width, row * height, width, height)


def read_sprites(sheet: SpriteSheet, points: int) -> SpriteImages:
    messages = FileMessages()
    image = QImage()
    with messages.catching(sheet.file.path, also_unreachable=True):
        image = _decode(sheet)
        messages.add(sheet.file.path, sheet.problems(image.width(), image.height(), points))
    return SpriteImages(sheet, image, tuple(messages.problems))


def _decode(sheet: SpriteSheet) -> QImage:
    if sheet.file.status.size > _MAX_FILE_SIZE:
        raise EmbeddingError(f"is larger than {_MAX_FILE_SIZE >> 20} MiB, which is the limit for a sprite sheet")
    data = bytes_at(sheet.file.path, 0, sheet.file.status.size)
    if (suffix := suffix_for(data, IMAGES)) == "bin":
        raise EmbeddingError("is not a PNG, JPEG, GIF or BMP image")
    stream = QDataStream(QByteArray(data))  # A buffer that Python made would need the GIL while Qt holds a lock.
    reader = QImageReader(stream.device(), suffix.encode())
    pixels = reader.size().width() * reader.size().height()
    if pixels > _MAX_PIXELS:
        raise EmbeddingError("has more than 8,192 × 8,192 pixels, which is the limit for a sprite sheet")
    headroom.require(4 * pixels)
    if (image := reader.read()).isNull():
        raise EmbeddingError("is damaged, so no sprites are shown")
    # With any other format, Qt would convert the sheet for each sprite that it draws.
    is_clear = image.hasAlphaChannel()
    return image.convertedTo(QImage.Format.Format_ARGB32_Premultiplied if is_clear else QImage.Format.Format_RGB32)
