"""Draws the icon at every size that a platform needs: `icons.py FOLDER`."""

import sys
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

SOURCE = Path(__file__).parents[1] / "resources" / "icons" / "tbdesk.svg"
SIZES = (16, 24, 32, 48, 64, 128, 256, 512, 1024)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for size in SIZES:
        image = QImage(size, size, QImage.Format.Format_ARGB32)
        image.fill(0)
        with QPainter(image) as painter:
            QSvgRenderer(str(SOURCE)).render(painter)
        image.save(str(folder / f"{size}.png"))
    images = [Image.open(folder / f"{size}.png") for size in SIZES]
    images[6].save(folder / "tbdesk.ico", sizes=[image.size for image in images[:7]], append_images=images[:6])
    images[-1].save(folder / "tbdesk.icns", append_images=images[:-1])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
