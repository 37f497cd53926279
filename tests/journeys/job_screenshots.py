"""Takes the manual's pictures of a cluster's usage and of a memory snapshot."""

import json
import tempfile
import time
from pathlib import Path

from tests.journeys.desktop import desktop
from tests.support.clusters import cluster_jobs, sacct_text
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
        log, workspace = Path(scratch, "jobs.txt"), Path(scratch, "cluster.tbdesk")
        log.write_text(sacct_text(cluster_jobs(4000, 91)))
        options = {"shows_usage": True, "period": "week", "gpu_capacity": 64}
        workspace.write_text(json.dumps({"version": 1, "sources": [str(log)], "view": {"jobs": options}}))
        take(workspace, "usage.png")


if __name__ == "__main__":
    main()
