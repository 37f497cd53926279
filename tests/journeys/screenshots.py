"""Takes the manual's pictures from the real window. Run by `make screenshots`."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from tbdesk.writers import SummaryWriter
from tests.journeys.baseline_screenshots import take_baseline
from tests.journeys.desktop import desktop
from tests.journeys.facet_screenshots import take_facets
from tests.journeys.figure_screenshots import take_figures
from tests.journeys.graph_screenshots import take_graphs
from tests.journeys.memory_screenshots import take_memory_snapshot
from tests.journeys.mesh_screenshots import take_meshes
from tests.journeys.result_screenshots import take_results
from tests.support.places import DATA, ROOT
from tests.support.wandb_logs import make_old

IMAGES = ROOT / "docs" / "images"
SPIRAL_RUNS = {"filter": "seed|fp16"}
"""The six runs of the demo that log every kind of data."""


def tbdesk(*arguments):
    subprocess.run([sys.executable, "-m", "tbdesk", *map(str, arguments)], check=True)


def workspace(path, source, view, **others):
    path.write_text(json.dumps({"version": 1, "sources": [str(source)], "view": view, **others}))
    return path


def write_search(folder):
    """Gradient descent on a noisy bowl, with 36 settings."""
    for number, (lr, momentum, batch) in enumerate(
        product((1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3), (0, 0.5, 0.9), (16, 256))
    ):
        random, curvature = np.random.default_rng(number), np.linspace(0.1, 2, 20)
        weights, velocity = np.ones(20), np.zeros(20)
        with SummaryWriter(folder / f"trial{number}") as writer:
            writer.add_hparams({"lr": lr, "momentum": momentum, "batch": batch}, {}, name=".")
            for step in range(300):
                velocity = momentum * velocity + curvature * weights + random.normal(0, batch**-0.5, 20)
                weights = weights - lr * velocity
                writer.add_scalar("loss", curvature @ weights**2, step)
    table = {"metrics": [{"tag": "loss", "statistic": "mean", "number": 20}], "sort": "mean(loss, 20)"}
    return workspace(folder.with_suffix(".tbdesk"), folder, {"runs": {"table": table}}, front="hyperparameters")


def write_troubles(folder):
    """Gradient descent on a noisy bowl. One run meets a bad batch, one diverges, and one hangs."""
    start = time.time()
    for number, (name, steps, age) in enumerate(
        (("baseline", 3000, 9000), ("bad-batch", 2400, 0), ("high-lr", 1800, 0), ("lost-node", 1300, 2400))
    ):
        random, curvature, weights = np.random.default_rng(number), np.geomspace(0.02, 2, 200), np.ones(200)
        with SummaryWriter(folder / name) as writer, np.errstate(all="ignore"):
            writer.add_hparams({"max_steps": 3000}, {}, name=".")
            for step in range(steps):
                noise = 40 if (name, step) == ("bad-batch", 900) else 1
                gradient = curvature * weights + random.normal(0, noise, 200)
                weights = weights - (np.inf if name == "high-lr" and step > 1500 else 0.02) * gradient
                moment = start - age - 2 * (steps - step)
                writer.add_scalar("train/loss", curvature @ weights**2, step, walltime=moment)
                writer.add_scalar("train/grad_norm", np.linalg.norm(gradient), step, walltime=moment)
    view = {"alerts": {"conditions": ["ema(train/loss, 0.99) < 2.5 and status == finished"]}}
    return workspace(folder.with_suffix(".tbdesk"), folder, view, front="alerts")


def take_alerts(screen, scratch):
    left, top, right, _ = screen.window_box()
    screen.drop(write_troubles(Path(scratch, "training")))
    screen.point(left + 100, top + 600)
    time.sleep(4)
    screen.screen().crop((left, top, right, top + 480)).save(IMAGES / "alerts.png", optimize=True)
    screen.do("key", "ctrl+w")


def take_traces(screen, scratch):
    box = screen.window_box()

    def take(name):
        screen.point(box[0] + 100, box[1] + 600)
        time.sleep(2)
        screen.screen().crop(box).save(IMAGES / name, optimize=True)
        screen.do("key", "ctrl+w")

    screen.drop(DATA / "traces" / "torch-compute-bound")
    time.sleep(4)
    screen.point(box[0] + 640, box[1] + 400)
    screen.do("click", "1", "key", "w", "w")
    take("trace.png")
    view = {"panels": {"trace": {"choices": {"ranks": ["0", "1", "2", "3"]}}}}
    screen.drop(workspace(Path(scratch, "ranks.tbdesk"), DATA / "ranks" / "straggler", view, front="trace"))
    time.sleep(4)
    screen.point(box[0] + 568, box[1] + 420)
    screen.do("click", "1")
    take("trace-ranks.png")
    screen.drop(workspace(Path(scratch, "changes.tbdesk"), DATA / "before-after", {}, front="comparison"))
    time.sleep(3)
    take("trace-comparison.png")


def take_trackers(screen, scratch):
    project = shutil.copytree(DATA / "trackers" / "wandb-0.32", Path(scratch, "project"))
    for path in project.rglob("*.wandb"):
        make_old(path)
    screen.drop(workspace(Path(scratch, "trackers.tbdesk"), project, {}, front="cpu"))
    time.sleep(4)
    box = screen.window_box()
    screen.point(box[0] + 100, box[1] + 700)
    screen.screen().crop(box).save(IMAGES / "trackers.png", optimize=True)
    screen.do("key", "ctrl+w")


def take_formula(screen, scratch, demo):
    screen.drop(workspace(Path(scratch, "formula.tbdesk"), demo, {"runs": SPIRAL_RUNS}, front="scalars"))
    time.sleep(3)
    screen.do("key", "ctrl+shift+n")
    screen.find("New Formula")
    screen.do("type", "gap = eval/loss - ema(train/loss, 0.9)")
    time.sleep(2)
    screen.screen().crop(screen.window_box()).save(IMAGES / "formula.png", optimize=True)
    screen.do("key", "Escape", "sleep", 0.5, "key", "ctrl+w")


def main():
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, desktop() as screen:
        demo = Path(scratch, "spirals")
        tbdesk("demo", "--out", demo)
        losses = ("--runs", SPIRAL_RUNS["filter"], "--tags", "loss")
        tbdesk("plot", demo, *losses, "--smoothing", 0.8, "--dpi", 144, "-o", IMAGES / "saved.png")
        seeds = ("--group-seeds", "--band", "min-max", "--runs", "seed", "--tags", "loss", "--smoothing", 0.8)
        tbdesk("plot", demo, *seeds, "--log-y", "--dpi", 144, "-o", IMAGES / "groups.png")
        tbdesk("plot", demo / "scheduler", "--preset", "slide", "--dpi", 108, "-o", IMAGES / "slide.png")
        restarts = ("--runs", "no_purge", "--tags", "loss", "--smoothing", 0, "--abandoned", "--dpi", 120)
        tbdesk("plot", DATA / "resume", *restarts, "-o", IMAGES / "restarts.png")
        chart = {"name": "Loss", "tags": ["train/loss", "eval/loss", "optimizer/lr"], "right": ["optimizer/lr"]}
        own = workspace(
            Path(scratch, "own.tbdesk"),
            demo,
            {"scalars": {"charts": [chart]}, "panels": {"scalars": {"maximised": "Loss"}}},
        )
        tbdesk("plot", own, "--runs", "seed0", "--dpi", 144, "-o", IMAGES / "own-chart.png")
        screen.tbdesk()
        box = screen.window_box()
        for front, source, view in (
            ("histograms", demo, {"runs": SPIRAL_RUNS, "tags": "layer2", "step": 600}),
            ("images", demo, {"runs": SPIRAL_RUNS, "step": 200}),
            ("pipeline", DATA / "minddata" / "slow-second-of-concat", {}),
        ):
            screen.drop(workspace(Path(scratch, f"{front}.tbdesk"), source, view, front=front))
            screen.point(box[0] + 700, box[3] - 12)
            screen.wait_until_still().crop(box).save(IMAGES / f"{front}.png", optimize=True)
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
        screen.do("key", "ctrl+w")
        take_traces(screen, scratch)
        take_memory_snapshot(screen, scratch, IMAGES)
        take_baseline(screen, scratch, IMAGES, workspace, demo)
        take_meshes(screen, scratch, IMAGES, workspace)
        take_graphs(screen, scratch, IMAGES, workspace)
        take_formula(screen, scratch, demo)
        take_facets(screen, scratch, IMAGES, workspace)
        take_figures(screen, scratch, IMAGES)
        take_results(screen, scratch, IMAGES, workspace)
        take_alerts(screen, scratch)
        take_trackers(screen, scratch)
        screen.drop(write_search(Path(scratch, "search")))
        time.sleep(3)
        screen.point(box[0] + 1300, box[1] + 885)
        screen.screen().crop(box).save(IMAGES / "sweep.png", optimize=True)


if __name__ == "__main__":
    main()
