"""The manual's picture of the Embeddings panel."""

import time
from pathlib import Path


def take_embeddings(screen, scratch, images, workspace, demo):
    box = screen.window_box()
    screen.drop(workspace(Path(scratch, "embeddings.tbdesk"), demo, {}, front="embeddings"))
    time.sleep(5)
    screen.point(box[0] + 100, box[1] + 780)
    screen.screen().crop(box).save(images / "embeddings.png", optimize=True)
    screen.do("key", "ctrl+w")
