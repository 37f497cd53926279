"""Reads what the real MLflow, Trackio and DVCLive write, while they write it."""

import subprocess
import threading

import pytest

import tbdesk
from tests.features.trackers import real_store_writer
from tests.features.trackers.real_store_writer import PARAMS, STEPS, values_at
from tests.support.reading import follow_until
from tests.support.tracker_stores import points_of, run_named
from tests.support.trackers import TRACKERS_PYTHON, needs_trackers, offline_environment

pytestmark = [pytest.mark.slow, needs_trackers]


def steps_in(snapshot):
    """Also checks that all that is shown so far is what was logged."""
    counts = []
    for run in (run for run in snapshot.runs if run.name.endswith("live")):
        for tag in values_at(0):
            points = points_of(run, tag)
            assert repr(points) == repr([(step, values_at(step)[tag]) for step in range(len(points))])
            counts.append(len(points))
    return min(counts, default=0)


@pytest.mark.parametrize("tracker", ["mlflow-files", "mlflow-sqlite", "trackio", "trackio-inbox", "dvclive"])
def test_a_run_while_it_is_written(tracker, tmp_path, timing, opened):
    folder = tmp_path / "logs"
    folder.mkdir()
    timing.update(poll=0.02, full_poll=0.05)
    session = opened(folder)
    command = [TRACKERS_PYTHON, "-I", real_store_writer.__file__, tracker, folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=offline_environment(tmp_path), **pipes) as writer:
        output = []
        listener = threading.Thread(target=output.extend, args=[writer.stdout])
        listener.start()
        try:
            halfway = follow_until(session, lambda snapshot: steps_in(snapshot) == STEPS or writer.poll(), 180)
            assert steps_in(halfway) == STEPS, "".join(output)
            assert run_named(halfway, "live").tracked.state == ("running" if "mlflow" in tracker else None)
            writer.stdin.close()
            follow_until(session, lambda snapshot: steps_in(snapshot) and writer.poll() is not None, 120)
        finally:
            writer.kill()
            listener.join()
    assert writer.returncode == 0 and "locked" not in "".join(output), "".join(output)

    def is_complete(snapshot):
        has_ended = all(run.tracked.state in ("finished", None) for run in snapshot.runs)
        return steps_in(snapshot) == 2 * STEPS and has_ended and "samples/one" in run_named(snapshot, "live").tags()

    snapshot = follow_until(session, is_complete)
    run = run_named(snapshot, "live")
    assert (run.hparams, snapshot.problems) == (PARAMS, ())
    assert len(snapshot.runs) == (2 if "mlflow" in tracker else 1)
    assert run.tracked.group == {"mlflow": "search", "trackio": "sweep", "dvclive": ""}[tracker.partition("-")[0]]
    images = tbdesk.load(folder).images()
    assert images["step"].tolist() == [3] and images["data"][0].startswith(b"\x89PNG")
