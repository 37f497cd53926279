"""Reads what the real wandb writes, while it writes. It is offline, and its telemetry is off."""

import io
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest
from PIL import Image

import tbdesk
from tests.features.trackers import wandb_training
from tests.features.trackers.wandb_training import STEPS, loss
from tests.support import wandb_logs as logs
from tests.support.reading import only_run, snapshot_of
from tests.support.trackers import OLD_WANDB_PYTHON, TRACKERS_PYTHON, needs_trackers, offline_environment

pytestmark = [pytest.mark.slow, needs_trackers]
both_versions = pytest.mark.parametrize("python", [TRACKERS_PYTHON, OLD_WANDB_PYTHON], ids=["latest", "0.21"])


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@contextmanager
def training(python, scenario, project):
    """Yields the process once it pauses or ends."""
    reading, writing = os.pipe()
    environment = offline_environment(project.parent) | {"PROGRESS": str(writing)}
    command = [python, wandb_training.__file__, scenario]
    with subprocess.Popen(command, cwd=project, env=environment, stdin=subprocess.PIPE, pass_fds=[writing]) as process:
        os.close(writing)
        with open(reading) as progress:
            progress.readline()
        yield process


def values(loaded, tag):
    frame = loaded.scalars(tags=f"^{tag}$")
    return frame["step"].tolist(), frame["value"].to_numpy()


def check_losses(loaded, count=None):
    steps, found = values(loaded, "loss")
    assert steps == list(range(count or len(steps)))
    np.testing.assert_array_equal(found, list(map(loss, steps)))
    return len(steps)


def loaded_with_points(project):
    loaded, deadline = tbdesk.load(project), time.monotonic() + 60
    while not check_losses(loaded.reload()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return loaded


@both_versions
def test_a_run_is_read_while_it_is_written(python, project):
    with training(python, "rich", project) as process:
        loaded = loaded_with_points(project)
        assert check_losses(loaded) < STEPS and only_run(project).tracked.state == "running"
        process.stdin.close()
        while process.poll() is None:
            check_losses(loaded.reload())
            assert loaded.problems == []
            time.sleep(0.05)
    assert process.returncode == 0
    check_losses(loaded.reload(), STEPS)
    assert values(loaded, "optim.norm")[1].tolist() == [step * 1e-9 for step in range(STEPS)]
    ends = list(range(99, STEPS, 100))
    assert values(loaded, "val/loss")[1].tolist() == [step / 7 for step in ends]
    assert loaded.histograms()["count"].tolist() == [1, 2, 1] * len(ends)
    pixels = [Image.open(io.BytesIO(data)).getpixel((0, 0)) for data in loaded.images()["data"]]
    assert pixels == [(step % 256,) * 3 for step in ends]
    assert loaded.text(tags="stdout")["text"].tolist() == ["\n".join(f"epoch {step // 100} done" for step in ends)]
    run = only_run(project)
    assert (run.name, run.hparams) == ("wandb/rich", {"lr": 3e-05, "model.layers": 4, "late": True})
    assert run.facts == {"state": "finished", "group": "g", "tags": "a, b", "project": "p"}
    assert run.segments[0].x_tags == {"val/loss": "epoch"} and loaded.problems == []


@both_versions
def test_a_killed_run_keeps_its_points(python, project):
    with training(python, "rich", project) as process:
        count = check_losses(loaded_with_points(project))
        # The log is written by a service that the trainer has started.
        for own in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                own.send_signal(signal.SIGKILL)
    logs.make_old(next(project.glob("wandb/offline*/*.wandb")))
    loaded = tbdesk.load(project)
    assert check_losses(loaded) >= count and only_run(project).tracked.state == "killed"
    assert ["was killed" in problem.message for problem in loaded.problems] == [True]


@both_versions
def test_a_resumed_run(python, project):
    with training(python, "resumed", project) as process:
        assert process.wait() == 0
    check_losses(tbdesk.load(project), 10)
    assert only_run(project).tracked.state == "failed"


def test_a_run_that_syncs_event_files(project):
    with training(TRACKERS_PYTHON, "synced", project) as process:
        assert process.wait() == 0
    found = [(run.name, run.hparams, run.scalar_tags, run.points) for run in snapshot_of(project).runs]
    assert found == [(f"runs/{part}", {"lr": 0.5}, {"loss"}, 5) for part in ("train", "val")]
