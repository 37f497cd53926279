"""The manual's pictures of a baseline and Compare."""

import time
from pathlib import Path


def take_baseline(screen, scratch, images, workspace, demo):
    box = screen.window_box()
    runs = {"filter": "seed|fp16", "baseline": {"0:sgd/seed0": True}, "table": {"metrics": [{"tag": "eval/loss"}]}}
    options = {"auto_smoothing": True, "vs_baseline": "difference"}
    view = {"runs": runs, "tags": "loss|acc", "scalars": {"options": options}}
    screen.drop(workspace(Path(scratch, "baseline.tbdesk"), demo, view, front="scalars"))
    time.sleep(5)
    screen.point(box[0] + 100, box[1] + 780)
    screen.screen().crop(box).save(images / "baseline.png", optimize=True)
    screen.do("windowactivate", "--sync", screen.window)
    screen.do("key", "ctrl+k")
    time.sleep(1)
    screen.do("type", "Compare the Shown")
    screen.do("key", "Return")
    window, screen.window = screen.window, screen.find("^Compare")
    time.sleep(2)
    screen.screen().crop(screen.window_box()).save(images / "compare.png", optimize=True)
    screen.do("windowactivate", "--sync", screen.window, "key", "Escape")
    screen.window = window
    screen.do("windowactivate", "--sync", window)
    screen.do("key", "ctrl+w")
