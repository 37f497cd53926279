"""Takes the manual's pictures of a cluster's usage and of a memory snapshot."""

import tempfile
import time
from pathlib import Path

from tests.journeys.desktop import desktop
from tests.support.memory_snapshots import write_failed_training
from tests.support.places import ROOT


def take(path, name):
    with desktop() as screen:
        screen.tbdesk(path)
        box = screen.window_box()
        screen.point(box[0] + 100, box[1] + 600)
        time.sleep(6)
        screen.screen().crop(box).save(ROOT / "docs" / "images" / name, optimize=True)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        take(write_failed_training(Path(scratch, "snapshot.pickle")), "memory-snapshot.png")


if __name__ == "__main__":
    main()
