"""Makes the images that charts are painted into."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage


def paintable_image(size: QSize, pixel_format: QImage.Format) -> QImage:
    """Qt cannot paint on an image with no pixels, which a chart in a very small dock would otherwise get."""
    return QImage(size.expandedTo(QSize(1, 1)), pixel_format)
