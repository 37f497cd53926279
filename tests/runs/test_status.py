import json
import subprocess
import sys
import time

import pytest

from tbdesk.model.run import ConfigFile, Run
from tbdesk.model.tracking import RunState, TrackedRun
from tbdesk.runs.rhythm import rhythm_of
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.status import judge, seconds_left
from tbdesk.runs.table import listed_by_table
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import only_run, snapshot_of

HOUR = 3600


def run_with(folder, data, hparams=(), state=None):
    run = only_run(wire.write(folder, data).parent)
    configs = [ConfigFile("config.json", dict(hparams))]
    return Run(run.key, run.name, run.label, run.segments, configs, tracked=state and TrackedRun("W&B", state=state))


@pytest.mark.parametrize(
    ("hparams", "state", "age", "status"),
    [
        ({}, None, 100, "running"),
        ({}, None, HOUR, "idle"),
        ({"max_steps": 1000}, None, HOUR, "stalled"),
        ({"trainer.max_steps": "1000"}, None, HOUR, "stalled"),
        ({"max_steps": 1000}, None, 1000 * HOUR, "idle"),
        ({"max_steps": 1000, "patience": 3}, None, HOUR, "idle"),
        ({"max_steps": -1, "eval.max_steps": 1000, "n_steps": 2048}, None, HOUR, "idle"),
        ({"max_steps": 100}, None, HOUR, "idle"),
        ({"max_steps": 400}, None, 1, "finished"),
        ({"max_steps": 401}, None, 1, "running"),
        ({"max_steps": 401}, None, HOUR, "finished"),
        ({}, RunState.FINISHED, 1, "finished"),
        ({}, RunState.KILLED, 1, "failed"),
        ({}, RunState.RUNNING, 1, "running"),
        ({}, RunState.RUNNING, HOUR, "stalled"),
    ],
)
def test_the_status(tmp_path, hparams, state, age, status):
    run = run_with(tmp_path, wire.scalars(range(400)), hparams, state)
    assert judge(run, run.last_time + age).status == status


def test_a_long_validation_is_no_stall(tmp_path):
    epochs = (wire.scalars(range(at, at + 200), since=wire.START + 4 * at) for at in (0, 200, 400))
    run = run_with(tmp_path, b"".join(epochs), {"max_steps": 1000})
    assert [judge(run, run.last_time + age).status for age in (700, 1150, 1250)] == ["running", "running", "stalled"]


def test_the_wait_in_a_queue_is_no_part_of_the_rhythm(tmp_path):
    wire.write(tmp_path, wire.scalars(range(200), since=wire.START - 5 * HOUR), "events.out.tfevents.0.host")
    run = run_with(tmp_path, wire.scalars(range(200, 401)), {"max_steps": 1000})
    assert judge(run, run.last_time + 300).status == "stalled"
    assert rhythm_of(run).steps_per_second == 1
    assert seconds_left(run, judge(run, run.last_time).status) == 600


def test_the_time_left_from_epochs(tmp_path):
    data = b"".join(wire.scalar(10 * epoch, epoch, "epoch") for epoch in range(5))
    run = run_with(tmp_path, data, {"max_epochs": 10})
    assert seconds_left(run, judge(run, run.last_time).status) == 60


def test_a_printed_failure():
    assert judge(only_run(DATA / "printed/crashed"), time.time()).status == "failed"


def test_status_is_a_word_in_filters(tmp_path):
    wire.write(tmp_path / "old", wire.scalars(range(9)))
    wire.write(tmp_path / "live", wire.scalars(range(9), since=time.time() - 9))
    selection = RunSelection(listed_by_table)
    selection.update(snapshot_of(tmp_path))
    selection.set_filter("status == running and steps_per_second > 0.5 and age < 100")
    assert [run.name for run in selection.listed] == ["live"]


def test_info_finds_a_pause_without_numpy(tmp_path):
    start = time.time() - 1400
    wire.write(tmp_path, wire.scalars(range(200), since=start) + wire.scalars(range(200, 400), since=start + 800))
    code = "import sys; from tbdesk import cli; cli.run(sys.argv[1:]); assert 'numpy' not in sys.modules"
    output = subprocess.check_output([sys.executable, "-c", code, "info", tmp_path, "--json"])
    run = json.loads(output)["runs"]["."]
    assert (run["status"], run["last_point_time"], run["seconds_left"]) == ("running", pytest.approx(start + 999), None)
    assert run["steps_per_second"] == pytest.approx(399 / 999)
