"""The SQLite stores of MLflow and Trackio, and Trackio's inbox: following, locks, damage and hostile files."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbdesk
from tests.support import wire
from tests.support.media import png
from tests.support.reading import follow_until, only_run, snapshot_of
from tests.support.tracker_stores import (
    Refreshed,
    copied,
    files_below,
    inbox_lines,
    log_to_mlflow,
    log_to_trackio,
    messages,
    mlflow_database,
    points_of,
    run_id,
    run_named,
    trackio_database,
    write,
)

WRITER = "0123456789abcdef"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
FLOATS = st.floats().filter(lambda value: abs(value) != sys.float_info.max).map(lambda value: value + 0.0)
POINTS = st.lists(
    st.tuples(st.integers(1, 3), st.sampled_from("ab"), st.integers(-(2**63), 2**63 - 1), FLOATS), max_size=30
)


def line(steps):
    return [(step, step / 8) for step in steps]


def losses(steps):
    return [(step, {"loss": value}) for step, value in line(steps)]


@pytest.fixture
def mlflow(tmp_path):
    with closing(mlflow_database(tmp_path / "mlflow.db")) as connection:
        log_to_mlflow(connection, [(1, "loss", *point) for point in line(range(5))])
        yield connection


@pytest.fixture
def trackio(tmp_path):
    with closing(trackio_database(tmp_path / "vision.db")) as connection:
        log_to_trackio(connection, losses(range(5)))
        yield connection


def in_another_process(path, script):
    """Locks belong to a process. This one waits after the script, until it is killed or its input is closed."""
    code = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None)\n"
    code += "for sql in sys.argv[2].split(';'): db.execute(sql)\nprint(flush=True); sys.stdin.read()"
    process = subprocess.Popen(
        [sys.executable, "-c", code, path, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert process.stdout.readline()
    return process


@settings(max_examples=10)
@given(POINTS, POINTS)
def test_any_points_in_two_commits(tmp_path_factory, first, second):
    folder = tmp_path_factory.mktemp("logs")
    mlflow, trackio = mlflow_database(folder / "mlflow.db", "123"), trackio_database(folder / "vision.db")

    def log(points):
        log_to_mlflow(mlflow, points)
        for number, tag, step, value in points:
            log_to_trackio(trackio, [(step, {tag: value})], f"t{number}")

    with closing(mlflow), closing(trackio):
        log(first)
        refreshed = Refreshed(folder)
        log(second)
        snapshot = refreshed()
    assert not snapshot.problems
    for number, tag in {point[:2] for point in first + second}:
        expected = repr([point[2:] for point in first + second if point[:2] == (number, tag)])
        assert [repr(points_of(run_named(snapshot, name), tag)) for name in (number, f"t{number}")] == [expected] * 2


def test_old_rows_are_not_read_again_unless_their_ids_are_reused(tmp_path, mlflow):
    refreshed = Refreshed(tmp_path)
    mlflow.execute("UPDATE metrics SET value = 9 WHERE step = 0")  # Only a second reading would see this.
    log_to_mlflow(mlflow, [(1, "loss", 5, 5 / 8)])
    assert points_of(refreshed().runs[0]) == line(range(6))
    mlflow.execute("DELETE FROM metrics WHERE step > 0")
    log_to_mlflow(mlflow, [(1, "loss", *point) for point in line(range(10, 20))])
    assert points_of(refreshed().runs[0]) == [(0, 9), *line(range(10, 20))]


def test_mlflow_runs_change_in_place(tmp_path, mlflow):
    refreshed = Refreshed(tmp_path)
    mlflow.executescript("UPDATE runs SET lifecycle_stage = 'deleted'")
    assert not refreshed().runs
    write(tmp_path / f"mlartifacts/7/{run_id(1)}/artifacts/plots/a.png", png())
    mlflow.executescript(
        f"""UPDATE runs SET lifecycle_stage = 'active', name = 'new', status = 'FAILED';
        INSERT INTO params VALUES ('lr', '0.5', '{run_id(1)}')"""
    )
    (run,) = refreshed().runs
    assert (run.name, run.tracked.state, run.hparams) == ("mlflow/study/new", "failed", {"lr": 0.5})
    assert points_of(run) == line(range(5)) and "plots/a.png" in run.tags()


def test_trackio_runs_are_renamed_and_deleted(tmp_path, trackio):
    log_to_trackio(trackio, losses(range(3)), "other")
    refreshed = Refreshed(tmp_path)
    trackio.executescript("UPDATE metrics SET run_name = 'new' WHERE run_name = 'run'")
    assert [run.name for run in refreshed().runs] == ["vision/new", "vision/other"]
    trackio.executescript("DELETE FROM metrics WHERE run_name = 'new'")
    assert [run.name for run in refreshed().runs] == ["vision/other"]


def test_a_log_that_appears_beside_a_lone_database(tmp_path, trackio, timing, opened):
    trackio.close()
    timing.update(poll=0.05)
    session = opened(tmp_path / "vision.db")
    assert session.finish().runs[0].points == 5
    insert = """INSERT INTO metrics VALUES (6, 'id-run', '', 'run', 5, '{"loss": 1}', NULL, NULL)"""
    with in_another_process(tmp_path / "vision.db", insert):
        before = files_below(tmp_path)
        follow_until(session, lambda snapshot: snapshot.runs[0].points == 6)
        assert files_below(tmp_path) == before and len(before) == 3
    assert [path.name for path in tmp_path.iterdir()] == ["vision.db"]


def test_a_log_without_its_index(tmp_path, trackio, tmp_path_factory, monkeypatch):
    folder, temporary = tmp_path_factory.mktemp("copy"), tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    for name in ("vision.db", "vision.db-wal"):
        shutil.copy(tmp_path / name, folder)
    before = files_below(folder)
    assert points_of(only_run(folder)) == line(range(5))
    assert files_below(folder) == before and not list(temporary.iterdir())


@pytest.mark.parametrize(("at", "problems"), [(0, 1), (17, 1), (None, 0)])
def test_a_log_that_is_damaged_or_has_only_its_header(tmp_path, at, problems):
    log = copied("trackio-wal", tmp_path) / "trackio/vision.db-wal"
    write(log, log.read_bytes()[:32] if at is None else wire.flipped(log.read_bytes(), at))
    snapshot = snapshot_of(tmp_path)
    assert len(points_of(snapshot.runs[0], "train/loss")) == 15
    assert ["write-ahead log is damaged" in message for message in messages(snapshot)] == [True] * problems


def test_a_locked_database(tmp_path, mlflow):
    with in_another_process(tmp_path / "mlflow.db", "BEGIN EXCLUSIVE; DELETE FROM metrics"):
        refreshed = Refreshed(tmp_path)
    assert points_of(refreshed.first.runs[0]) == line(range(5)) and "locked" in messages(refreshed.first)[0]
    assert not refreshed().problems


def test_a_writer_that_was_killed_in_a_commit(tmp_path, mlflow):
    many = "WITH RECURSIVE n(i) AS (SELECT 9 UNION ALL SELECT i + 1 FROM n LIMIT 9000)"
    script = f"PRAGMA cache_size = 1; BEGIN; {many} INSERT INTO metrics SELECT 'loss', i, i, '{run_id(1)}', i, 0 FROM n"
    with in_another_process(tmp_path / "mlflow.db", script) as process:
        process.kill()
    before = files_below(tmp_path)
    snapshot = snapshot_of(tmp_path)
    assert points_of(snapshot.runs[0]) == line(range(5)) and "during a commit" in messages(snapshot)[0]
    assert files_below(tmp_path) == before


@pytest.mark.parametrize("damage", ["page", "cut"])
def test_rows_around_damage_are_read(tmp_path, mlflow, damage):
    log_to_mlflow(mlflow, [(1, "loss", *point) for point in line(range(5, 9000))])
    mlflow.execute("VACUUM")
    path = tmp_path / "mlflow.db"
    data = path.read_bytes()
    leaves = [at for at in range(0, len(data), 4096) if data[at] == 13 and b"loss" in data[at : at + 4096]]
    counts = [int.from_bytes(data[at + 3 : at + 5]) for at in leaves]
    at, start = leaves[50], sum(counts[:50])
    write(path, data[:at] + bytes(4096) + data[at + 4096 :] if damage == "page" else data[:at])
    snapshot = snapshot_of(tmp_path)
    after = range(start + counts[50], 9000) if damage == "page" else ()
    assert points_of(snapshot.runs[0]) == line([*range(start), *after])
    assert any(f"“metrics” is damaged after row {start:,}" in message for message in messages(snapshot))


@pytest.mark.parametrize(
    ("script", "points", "message"),
    [
        ("DROP TABLE params", 5, "“params” is missing"),
        ("DROP TABLE runs", 5, "“runs” is missing"),
        ("ALTER TABLE metrics RENAME value TO amount", 0, "has no column value"),
        ("ALTER TABLE metrics RENAME timestamp TO at", 5, "has no column timestamp"),
        ("UPDATE metrics SET value = 'x' WHERE step = 2", 4, "1 metric whose value"),
        (
            f"DROP TABLE tags; CREATE VIEW tags (run_uuid, key, value) AS SELECT 1, 2, ({ENDLESS})",
            5,
            "not a plain table",
        ),
        ("DROP TABLE tags; CREATE TABLE tags (run_uuid, key, value AS (hex(zeroblob(1e9))))", 5, "no column value"),
        ("DROP TABLE tags; CREATE TABLE tags (run_uuid PRIMARY KEY, key, value) WITHOUT ROWID", 5, "not a plain table"),
        ("UPDATE metrics SET key = zeroblob(17e6) WHERE step = 2", 4, "left out 1 row"),
        (f"DROP TABLE params; CREATE TRIGGER t AFTER INSERT ON metrics BEGIN {ENDLESS}; END", 5, "“params”"),
    ],
    ids=range(10),
)
def test_unknown_and_hostile_tables(tmp_path, mlflow, script, points, message):
    mlflow.executescript(script)
    snapshot = snapshot_of(tmp_path)
    assert snapshot.runs[0].points == points and [message in text for text in messages(snapshot)] == [True]


def test_rows_that_share_one_huge_value(tmp_path, mlflow):
    mlflow.executescript(
        f"""DROP TABLE tags; CREATE TABLE tags (run_uuid, key);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000)
        INSERT INTO tags SELECT i, i FROM n;
        ALTER TABLE tags ADD value DEFAULT '{"x" * 900_000}'"""
    )
    snapshot = snapshot_of(tmp_path)
    assert snapshot.runs[0].points == 5 and "far more than its file" in messages(snapshot)[0]


def test_databases_of_other_programs(tmp_path):
    with closing(sqlite3.connect(tmp_path / "optuna.db")) as connection:
        connection.executescript("CREATE TABLE trials (id)")
    assert not snapshot_of(tmp_path).problems
    assert "neither MLflow nor Trackio" in messages(snapshot_of(tmp_path / "optuna.db"))[0]
    write(tmp_path / "mlflow.db", "noise" * 1000)
    assert messages(snapshot_of(tmp_path)) == ["cannot be read: the database is damaged (file is not a database)"]


def test_paths_in_a_database_stay_inside(tmp_path):
    secret = write(tmp_path / run_id(1) / "artifacts/secret.png", png())
    folder = tmp_path / "opened"
    with closing(mlflow_database(folder / "mlflow.db")) as mlflow, mlflow:
        mlflow.execute("UPDATE runs SET artifact_uri = ?, experiment_id = '../..'", (str(secret.parent),))
    (folder / "media").mkdir()
    (folder / "mlruns").symlink_to(tmp_path / "empty")
    (folder / "media/link.png").symlink_to(secret)
    paths = [str(secret), f"../../{run_id(1)}/artifacts/secret.png", "link.png"]
    with closing(trackio_database(folder / "vision.db")) as trackio:
        log_to_trackio(trackio, enumerate({"a": {"_type": "trackio.image", "file_path": path}} for path in paths))
    logs = tbdesk.load(folder)
    assert logs.images().empty and len(logs.runs) == 2


def test_bad_trackio_rows(tmp_path, trackio):
    log_to_trackio(trackio, [(5, [1]), (6, {"clip": {"_type": "trackio.video"}, "loss": 10**400})])
    trackio.execute("UPDATE metrics SET metrics = ? WHERE step = 0", ("[" * 100_000,))
    trackio.commit()
    snapshot = snapshot_of(tmp_path)
    assert points_of(snapshot.runs[0]) == [*line(range(1, 5)), (6, float("inf"))]
    assert (
        "2 rows of the table “metrics”, from row 1 on" in messages(snapshot)[0]
        and "“clip”" in snapshot.notes[0].message
    )


def test_an_inbox_that_is_imported_counts_once(tmp_path, trackio):
    fragment = write(tmp_path / f"inbox/{WRITER}/00000000.jsonl", inbox_lines(losses(range(3, 8))))
    refreshed = Refreshed(tmp_path)
    assert [points_of(run) for run in refreshed.first.runs] == [line(range(8))]
    log_to_trackio(trackio, losses(range(5, 8)))
    fragment.unlink()
    write(fragment.with_name("00000001.jsonl"), inbox_lines(losses([8])))
    assert [points_of(run) for run in refreshed().runs] == [line(range(9))]


def test_inbox_launches_and_bad_lines(tmp_path):
    write(tmp_path / f"inbox/{'f' * 16}/00000000.jsonl", inbox_lines(losses(range(3)), second=1))
    last = inbox_lines(losses([4]))
    text = inbox_lines(losses([3])) + "noise\n" + json.dumps({"kind": "alert"}) + '\n{"kind": "new"}\n' + last[:50]
    path = write(tmp_path / f"inbox/{WRITER}/00000000.jsonl", text)
    refreshed = Refreshed(tmp_path)
    assert points_of(refreshed.first.runs[0]) == line(range(4))
    assert [message[:12] for message in messages(refreshed.first)] == ["line 2 is no", "line 4 is no", "line 5 is cu"]
    wire.append(path, last[50:].encode())
    assert points_of(refreshed().runs[0]) == line(range(5))


@pytest.mark.parametrize("kind", ["asyncssh", pytest.param("mock s3", marks=pytest.mark.slow)])
def test_a_remote_database_is_followed(kind, serve):
    server = serve(kind)
    with closing(trackio_database(server.folder / "vision.db")) as trackio:
        log_to_trackio(trackio, losses(range(3)))
        refreshed = Refreshed(f"{server.url}/vision.db")
        log_to_trackio(trackio, losses(range(3, 6)))
        assert points_of(refreshed().runs[0]) == line(range(6))
