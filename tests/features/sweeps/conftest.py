from itertools import product

import pytest

from tbdesk.writers import SummaryWriter


@pytest.fixture(scope="package")
def benchmark_logs(tmp_path_factory):
    """`acc` ends at 10, 11 and 12 for the seeds of a/x, with 10 more for b and 100 more for y. b/y/seed2 diverges."""
    folder = tmp_path_factory.mktemp("benchmark")
    for algo, env, seed in product("ab", "xy", range(3)):
        final = 10 + seed + {"a": 0, "b": 10}[algo] + {"x": 0, "y": 100}[env]
        with SummaryWriter(folder / algo / env / f"seed{seed}") as writer:
            writer.add_hparams({"algo": algo, "env": env, "seed": seed}, {}, name=".")
            for step, value in enumerate([0, 2 * final, float("nan") if final == 122 else final]):
                writer.add_scalar("acc", value, step)
                writer.add_scalar("val loss (%)", final / 4, step)
    return folder
