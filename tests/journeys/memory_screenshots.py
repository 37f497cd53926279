"""The manual's picture of a memory snapshot."""

from pathlib import Path

from tests.support.memory_snapshots import write_failed_training


def take_memory_snapshot(screen, scratch, images):
    box = screen.window_box()
    screen.drop(write_failed_training(Path(scratch, "snapshot.pickle")))
    screen.point(box[0] + 100, box[1] + 600)
    screen.wait_until_still().crop(box).save(images / "memory-snapshot.png", optimize=True)
    screen.do("key", "ctrl+w")
