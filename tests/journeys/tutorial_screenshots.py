"""Takes the pictures of the README and the tutorial, from the real window on the demo."""

import tempfile
import time
from pathlib import Path

from tbdesk.demo import write_demo
from tests.journeys.desktop import desktop
from tests.journeys.screenshots import IMAGES, workspace

SEEDS = {"runs": {"filter": "seed", "grouping": {"all_but_seed": True}}}
PICTURES = (
    ("layers.png", "layers", {}),
    ("importance.png", "hyperparameters", {}),
    ("embeddings.png", "embeddings", {}),
    ("ranks.png", "ranks", {}),
    ("usage.png", "jobs", {"jobs": {"shows_usage": True}}),
)
"""The file, the panel in front, and the view."""


def main():
    with tempfile.TemporaryDirectory() as scratch, desktop() as screen:
        write_demo(str(demo := Path(scratch, "demo")))
        screen.tbdesk()
        box = screen.window_box()

        def show(front, view):
            screen.drop(workspace(Path(scratch, "tutorial.tbdesk"), demo, view, front=front))
            screen.point(box[0] + 700, box[3] - 12)
            screen.wait_until_still()

        def save(name):
            screen.wait_until_still().crop(box).save(IMAGES / name, optimize=True)

        for name, front, view in PICTURES:
            show(front, view)
            save(name)
            screen.do("key", "ctrl+w")
        show("scalars", {"scalars": {"options": {"smoothing": 0.9}}})
        save("window.png")
        screen.do("key", "ctrl+w")
        show("scalars", SEEDS)
        screen.point(box[0] + 500, box[1] + 300)
        screen.do("key", "ctrl+shift+s")
        screen.do("windowmove", screen.find("^Picture Options"), box[0] + 400, box[1] + 130)
        time.sleep(1)
        screen.point(box[0] + 700, box[3] - 12)
        save("picture-options.png")


if __name__ == "__main__":
    main()
