"""Takes the manual's picture of the example's panel. Run by `make screenshots`."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.journeys.desktop import desktop
from tests.journeys.screenshots import IMAGES, workspace
from tests.support.places import ROOT


def main():
    with tempfile.TemporaryDirectory() as scratch, desktop("1100x520") as screen:
        example, site = shutil.copytree(ROOT / "examples/plugin", Path(scratch, "example")), Path(scratch, "site")
        subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, example], check=True)
        screen.environment["PYTHONPATH"] = os.pathsep.join([str(site), str(ROOT)])
        screen.tbdesk(workspace(Path(scratch, "points.tbdesk"), example / "logs", {}, front="plugin:points"))
        time.sleep(15)
        screen.screen().crop(screen.window_box()).save(IMAGES / "plugin.png", optimize=True)


if __name__ == "__main__":
    main()
