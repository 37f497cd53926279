"""Searches as tensorboardX writes them."""

from tensorboardX import SummaryWriter

from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import listed_by_table
from tests.support.reading import snapshot_of

CONFIGS = {"base": (0.1, "sgd", 3), "fast": (1e-3, "adam", 2), "best": (1e-4, "adam", 1)}


def write_sweep(folder):
    """A run's loss falls by 1 a step to its configuration's floor plus a tenth of its seed."""
    for name, (lr, optimizer, floor) in CONFIGS.items():
        for seed in range(2):
            with SummaryWriter(str(folder / f"{name}_seed{seed}")) as writer:
                for step in range(11):
                    writer.add_scalar("train/loss", floor + seed / 10 + 10 - step, step)
                    writer.add_scalar("train/lr", lr, step)
                    writer.add_scalar("val/loss", floor + 11 - step, step)
                    if step % 2 == 0 and step <= 8:
                        writer.add_scalar("tokens", 1000 * step, step)
                writer.add_hparams(
                    {"lr": lr, "optimizer": optimizer, "seed": seed, "net": "mlp"}, {"score": 10 - floor}
                )
    return folder


def selection_of(*folders):
    selection = RunSelection(listed_by_table)
    selection.update(snapshot_of(*folders))
    return selection
