"""Takes the manual's pictures from the real window. Run by `make screenshots`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.journeys.desktop import desktop
from tests.support.places import DATA, ROOT

IMAGES = ROOT / "docs" / "images"


def tbdesk(*arguments):
    subprocess.run([sys.executable, "-m", "tbdesk", *map(str, arguments)], check=True)


def main():
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, desktop() as screen:
        demo = Path(scratch, "spirals")
        tbdesk("demo", "--out", demo)
        tbdesk("plot", demo, "--tags", "loss", "--smoothing", 0.8, "--dpi", 144, "-o", IMAGES / "saved.png")
        seeds = ("--group-seeds", "--band", "min-max", "--runs", "seed", "--tags", "loss", "--smoothing", 0.8)
        tbdesk("plot", demo, *seeds, "--log-y", "--dpi", 144, "-o", IMAGES / "groups.png")
        restarts = ("--runs", "no_purge", "--tags", "loss", "--smoothing", 0, "--abandoned", "--dpi", 120)
        tbdesk("plot", DATA / "resume", *restarts, "-o", IMAGES / "restarts.png")
        screen.tbdesk(demo)
        box = screen.window_box()
        time.sleep(2)
        screen.do("key", "ctrl+f", "Tab", "Tab")
        screen.do("type", "0.9")
        screen.do("key", "Return")
        screen.point(box[0] + 1300, box[1] + 862)
        screen.do("click", 1)
        screen.point(box[0] + 500, box[1] + 640)
        time.sleep(1)
        screen.screen().crop(box).save(IMAGES / "window.png", optimize=True)
        screen.do("key", "ctrl+w")
        screen.drop(DATA / "minddata" / "slow-second-of-concat")
        screen.point(box[0] + 545, box[1] + 48)
        screen.do("click", 1)
        time.sleep(1)
        screen.screen().crop(box).save(IMAGES / "pipeline.png", optimize=True)
        screen.do("key", "ctrl+w")
        screen.drop(demo / "scheduler")
        time.sleep(1)
        screen.point(box[0] + 640, box[1] + 535)
        time.sleep(1)
        screen.screen().crop(box).save(IMAGES / "jobs.png", optimize=True)
        screen.do("key", "ctrl+w")
        screen.drop(demo / "debug")
        screen.point(box[0] + 100, box[1] + 600)
        time.sleep(2)
        screen.screen().crop(box).save(IMAGES / "debugger.png", optimize=True)


if __name__ == "__main__":
    main()
