"""The manual's pictures of the Graphs panel."""

import time
from pathlib import Path

from tests.support.places import DATA


def take_graphs(screen, scratch, images, workspace):
    box = screen.window_box()
    for name, source, choices in (
        ("graph", "graphs/gpt", {"traced": ["GPT/Block[0]/Sequential[mlp]/Linear[2]"]}),
        ("graph-nan", "tfdbg/full_tensor", {"selected": ["train_step/log_loss/Log"]}),
    ):
        view = {"panels": {"graphs": {"choices": choices}}}
        screen.drop(workspace(Path(scratch, f"{name}.tbdesk"), DATA / source, view, front="graphs"))
        time.sleep(5)
        screen.point(box[0] + 100, box[1] + 780)
        screen.screen().crop(box).save(images / f"{name}.png", optimize=True)
        screen.do("key", "ctrl+w")
