"""Trains with the real wandb: `wandb_training.py SCENARIO`, in the folder for the logs. It runs without tbdesk.

After each part it prints a line to the pipe whose number is in PROGRESS, and waits for a line on standard input.
"""

import os
import sys
import time

STEPS = 600


def loss(step):
    return 2 / (step + 3) if step != 7 else float("nan")


def pause():
    os.write(int(os.environ["PROGRESS"]), b"paused\n")
    sys.stdin.readline()


def rich(wandb):
    import numpy as np

    config = {"lr": 3e-05, "model": {"layers": 4}}
    run = wandb.init(project="p", name="rich", group="g", tags=["a", "b"], config=config)
    run.define_metric("val/*", step_metric="epoch")
    for step in range(STEPS):
        values = {"loss": loss(step), "optim": {"norm": step * 1e-9}}
        if step % 100 == 99:
            values |= {"epoch": step // 100, "val/loss": step / 7, "weights": wandb.Histogram([1, 2, 2, 3], num_bins=3)}
            values["picture"] = wandb.Image(np.full((4, 6, 3), step % 256, np.uint8), caption="A caption")
            print(f"epoch {step // 100} done")
        run.log(values)
        if step == STEPS // 2:
            pause()
    run.config.update({"late": True})
    run.finish()


def resumed(wandb):
    for launch in range(2):
        run = wandb.init(project="p", name="resumed", id="same", resume="allow")
        for step in range(5 * launch, 5 * launch + 5):
            run.log({"loss": loss(step)})
        run.finish(exit_code=launch)
        time.sleep(1)  # Within the same second, wandb 0.21 would write over the folder of the first launch.


def synced(wandb):
    from tensorboardX import SummaryWriter

    run = wandb.init(project="p", name="synced", config={"lr": 0.5}, sync_tensorboard=True)
    for part in ("train", "val"):
        with SummaryWriter(f"runs/{part}") as writer:
            for step in range(0, 50, 10):
                writer.add_scalar("loss", step, step)
    run.finish()


if __name__ == "__main__":
    import wandb

    {"rich": rich, "resumed": resumed, "synced": synced}[sys.argv[1]](wandb)
