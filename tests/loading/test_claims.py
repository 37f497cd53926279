"""What a reader can claim, shown with small readers of a made-up experiment tracker."""

import json
import shutil
import threading

import pytest

from tbdesk.feature_spec import readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.features.traces.files import traces_in
from tbdesk.formats.interface import Claim, Reader, Update
from tbdesk.formats.run_parts import RUNS
from tbdesk.formats.series_lists import segments_of_series
from tbdesk.loading.session import Session
from tbdesk.loading.timing import Timing
from tbdesk.model.run import RunPart
from tbdesk.storage.sharing import when_not_in_use
from tests.support import wire
from tests.support.reading import follow_until
from tests.support.traces import GPU_STEP, written


def part(path, values):
    return RunPart("tracker", segments_of_series(path, {"loss": values}))


class TrackerCursor:
    """Each JSON file of the claim holds the losses of one or more runs."""

    def __init__(self):
        self.seen = {}

    def read(self, task):
        runs = {}
        for file in task.files:
            with open(file.path) as stream:
                runs |= {name: (file.path, values) for name, values in json.load(stream).items()}
        changed = {name: part(*run) for name, run in runs.items() if self.seen.get(name) != run}
        removed = tuple(self.seen.keys() - runs.keys())
        self.seen = runs
        return Update(changed, removed)


class TrackerReader(Reader):
    kind = RUNS
    description = "a tracker"
    looks_into = ("wandb",)

    def claim(self, folder):
        if "tracker.json" in folder.files and folder.first_bytes("tracker.json", 1) == b"{":
            return [Claim(("tracker.json",), owns_subfolders=True)]
        return [Claim((name, f"{name}-wal")) for name in folder.files if name.endswith(".db")]

    def watches(self, path):
        return path != "artifacts/"

    def open(self, claim, get_answers):
        return TrackerCursor()


def write(path, **runs):
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.parent.parent / "draft.tmp"
    draft.write_text(json.dumps(runs))
    when_not_in_use(lambda: draft.replace(path))  # TrackerCursor may be reading it.


@pytest.fixture
def follow():
    def start(*paths, reader=TrackerReader):
        timing = Timing(poll=0.02, full_poll=0.02, grace=0)
        sessions.append(Session([*readers_of(FEATURES), reader()], following=True, timing=timing))
        sessions[-1].open(map(str, paths))
        return sessions[-1]

    sessions = []
    yield start
    for session in sessions:
        session.shut_down()


def points(snapshot):
    return {run.name: run.points for run in snapshot.runs}


def reach(session, expected):
    return follow_until(session, lambda snapshot: points(snapshot) == expected and not snapshot.loading)


def test_one_claim_on_a_folder_gives_many_runs_and_is_followed(tmp_path, follow):
    write(tmp_path / "store/tracker.json")
    write(tmp_path / "store/0/first.json", a=[1, 2])
    write(tmp_path / "store/1/deep/second.json", b=[3])
    write(tmp_path / "store/artifacts/model.json", unwatched=[0])
    (tmp_path / "store/1/link.json").symlink_to(tmp_path / "store/artifacts/model.json")
    session = follow(tmp_path)
    before = reach(session, {"store/a": 2, "store/b": 1})
    assert [run.key for run in before.runs] == [str(tmp_path / "store" / name) for name in "ab"]

    write(tmp_path / "store/1/deep/second.json", b=[3, 4])
    after = reach(session, {"store/a": 2, "store/b": 2})
    assert after.runs[0] is before.runs[0] and after.live == {after.runs[1].key}

    write(tmp_path / "store/2/third.json", c=[5])
    shutil.rmtree(tmp_path / "store/0")
    assert not reach(session, {"store/b": 2, "store/c": 1}).problems


def test_files_below_a_claimed_folder_go_to_no_other_reader(tmp_path, follow):
    write(tmp_path / "store/tracker.json")
    write(tmp_path / "store/0/events.out.tfevents.1", a=[1])
    wire.write(tmp_path / "beside", wire.scalars(range(3)))
    snapshot = follow(tmp_path).finish()
    assert (points(snapshot), snapshot.problems) == ({"beside": 3, "store/a": 1}, ())


@pytest.mark.parametrize("packed", [False, True])
def test_a_claim_comes_before_clutter_is_skipped(tmp_path, follow, packed):
    class StoredCursor(TrackerCursor):
        def read(self, task):
            return Update({file.name: part(file.path, [1]) for file in task.files})

    class StoredReader(TrackerReader):
        def open(self, claim, get_answers):
            return StoredCursor()

    write(tmp_path / "logs/claimed/wandb/tracker.json")
    wire.write(tmp_path / "logs/other/wandb", wire.scalars(range(3)))
    source = shutil.make_archive(tmp_path / "logs", "gztar", tmp_path / "logs") if packed else tmp_path / "logs"
    snapshot = follow(source, reader=StoredReader).finish()
    assert points(snapshot) == {"claimed/wandb/tracker.json": 1}


@pytest.mark.parametrize("opened_name", ["", "runs.db"])
def test_the_files_of_a_claim_are_watched_together(tmp_path, follow, opened_name):
    write(tmp_path / "logs/runs.db", a=[1])
    write(tmp_path / "logs/runs.db-wal", b=[1])
    session = follow(tmp_path / "logs" / opened_name)
    reach(session, {"a": 1, "b": 1})
    write(tmp_path / "logs/runs.db-wal", a=[1, 2])
    reach(session, {"a": 2})


def test_a_name_from_a_log_never_leads_out_of_the_source(tmp_path, follow):
    write(tmp_path / "logs/runs.db", **{"../../etc": [1], "/root": [1], "a\\..\\b": [1]})
    runs = follow(tmp_path / "logs").finish().runs
    assert sorted(run.name for run in runs) == ["_/_/etc", "_/root", "a/_/b"]


def test_a_run_merges_parts_from_two_readers(tmp_path, follow):
    write(tmp_path / "logs/runs.db", a=[7, 8], b=[9])
    wire.write(tmp_path / "logs/a", wire.scalars(range(3), "accuracy"))
    wire.write(tmp_path / "logs/b", wire.scalars(range(3), "loss"))
    first, second = follow(tmp_path / "logs").finish().runs
    assert {tag: summary.size for tag, summary in first.tags().items()} == {"accuracy": 3, "loss": 2}
    assert {tag: summary.size for tag, summary in second.tags().items()} == {"loss": 3}


def test_an_error_in_a_claim_costs_only_that_claim(tmp_path, follow):
    (tmp_path / "broken.db").write_text("not JSON")
    write(tmp_path / "good/runs.db", a=[1])
    snapshot = follow(tmp_path).finish()
    assert points(snapshot) == {"good/a": 1}
    assert [problem.path for problem in snapshot.problems] == [str(tmp_path / "broken.db")]


def test_a_trace_is_read_only_while_it_is_required(tmp_path, opened):
    path = written(tmp_path, GPU_STEP)
    path.write_text(path.read_text()[:-9])
    session = opened(tmp_path)
    listed = session.finish()
    assert (traces_in(listed)["t.json"].trace, listed.problems) == (None, ())

    session.require([str(path)])
    loaded = session.finish()
    assert len(traces_in(loaded)["t.json"].trace.starts) == len(GPU_STEP) - 1
    assert loaded.required[str(path)] == (1.0, True, loaded.problems) and len(loaded.problems) == 1

    session.require([])
    freed = session.finish()
    assert (traces_in(freed)["t.json"].trace, freed.required, freed.problems) == (None, {}, loaded.problems)

    written(tmp_path, GPU_STEP)
    follow_until(session, lambda snapshot: not snapshot.problems)


def test_a_trace_that_is_no_longer_required_is_dropped(tmp_path, opened, intercept):
    path = written(tmp_path, GPU_STEP)
    session = opened(tmp_path)
    session.finish()
    is_reading, go_on = threading.Event(), threading.Event()
    intercept(lambda call, path: call == "open_file" and (is_reading.set() or go_on.wait()))
    session.require([str(path)])
    follow_until(session, lambda snapshot: is_reading.is_set())
    session.require([])
    follow_until(session, lambda snapshot: not snapshot.required)
    go_on.set()
    snapshot = session.finish()
    assert (traces_in(snapshot)["t.json"].trace, snapshot.problems) == (None, ())
