"""The pictures of the manual's page on figures."""

import json
import time
from itertools import product
from pathlib import Path

import numpy as np

from tbdesk import cli
from tbdesk.writers import SummaryWriter

METHODS = {
    "sgd": (0, "SGD", "dashed"),
    "momentum": (0.5, r"Momentum, $\beta_1 = 0.5$", "solid"),
    "heavy": (0.8, r"Momentum, $\beta_1 = 0.8$", "solid"),
}


def write_methods(folder):
    """Gradient descent on a noisy bowl, with a rate that is lowered at step 600."""
    curvature = np.geomspace(0.05, 2, 50)
    for (name, (momentum, _, _)), seed in product(METHODS.items(), range(5)):
        random, weights, velocity = np.random.default_rng(seed), np.ones(50), np.zeros(50)
        with SummaryWriter(folder / name / f"seed{seed}") as writer:
            for step in range(1001):
                velocity = momentum * velocity + curvature * weights + random.normal(0, 0.3, 50)
                weights = weights - (0.02 if step < 600 else 0.004) * velocity
                if step % 10 == 0:
                    writer.add_scalar("loss", curvature @ weights**2, step)


def take_figures(screen, scratch, images):
    folder, workspace = Path(scratch, "methods"), Path(scratch, "paper.tbdesk")
    write_methods(folder)
    runs = {"grouping": {"pattern": "^(.*)/"}, "group_aliases": {}, "dashes": {}, "order": {}}
    for (place, (name, (_, label, dash))), seed in product(enumerate(METHODS.items(), 1), range(5)):
        for field, value in (("group_aliases", label), ("dashes", dash), ("order", place)):
            runs[field][f"0:{name}/seed{seed}"] = value
    line = {"axis": "y", "value": 0.02, "label": r"Target, $2 \times 10^{-2}$"}
    chart = {"log_y": True, "y_label": r"Loss $L(\theta_t)$", "references": [line]}
    options = {"smoothing": 0, "run_counts": False, "notes": [{"step": 600, "text": r"Lowered $\eta$"}]}
    panels = {"scalars": {"charts": {"loss": chart}, "maximised": "loss"}}
    view = {"runs": runs, "scalars": {"options": options}, "panels": panels}
    workspace.write_text(json.dumps({"version": 1, "sources": [str(folder)], "view": view}))
    screen.drop(workspace)
    time.sleep(4)
    box = screen.window_box()
    screen.do("key", "ctrl+k", "sleep", 0.5, "type", "Lines (Labels")
    screen.do("sleep", 0.5, "key", "Return")
    screen.do("windowmove", screen.find("^Lines$"), box[2] - 820, box[1] + 190)
    time.sleep(2)
    screen.screen().crop(box).save(images / "figure-lines.png", optimize=True)
    screen.do("key", "Escape", "sleep", 0.5, "key", "ctrl+w")
    picture = str(images / "figure-column.png")
    assert cli.run(["plot", str(workspace), "--preset", "column", "--dpi", "220", "-o", picture]) == 0
