"""Opening Parquet files and datasets."""

import datetime
import math
import re
import shutil

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import tbdesk
from tbdesk import cli
from tbdesk.formats.events import page_memory
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import follow_until, new_session


def exported(logs, out, *flags):
    assert cli.run(["export", str(logs), "-o", str(out), *flags]) == 0
    return out


def written(folder, columns, **options):
    pq.write_table(pa.table(columns), path := folder / "table.parquet", **options)
    return path


def messages_of(path):
    session = new_session()
    session.open([str(path)])
    snapshot = session.finish()
    session.shut_down()
    return [problem.message for problem in snapshot.problems], [note.message for note in snapshot.notes]


def points_of(path):
    frame = tbdesk.load(path).scalars()
    return list(zip(frame.run, frame.tag, frame.step.tolist(), map(repr, frame.value.tolist()), strict=True))


@pytest.mark.parametrize("flags", [[], ["--partition"], ["--all-points"], ["--all-points", "--partition"]])
def test_an_export_has_the_same_runs_tags_and_points(tmp_path, flags):
    for name in ("resume", "dtypes", "frameworks"):
        shutil.copytree(DATA / name, tmp_path / "logs" / name)
    wire.write(tmp_path / "logs", b"".join(wire.scalar(step, math.nan) for step in (5, 2**62, -1, 5, 5)))
    out = exported(tmp_path / "logs", tmp_path / "out.parquet", *flags)
    assert_frame_equal(tbdesk.load(out).scalars(), tbdesk.load(tmp_path / "logs").scalars(), check_exact=True)
    problems, notes = messages_of(out)
    assert not problems and ["marked as superseded" in note for note in notes] == [True] * ("--all-points" in flags)


@pytest.mark.parametrize("flags", [[], ["--partition"]])
def test_a_wide_export_keeps_tags_with_the_names_of_fixed_columns(tmp_path, flags):
    tags = ["run", "step", "step_tag", "superseded", "tag", "value", "wall_time"]
    wire.write(tmp_path / "logs" / "a", b"".join(wire.scalar(step, tag=tag) for step, tag in enumerate(tags)))
    out = exported(tmp_path / "logs", tmp_path / "out.parquet", "--wide", *flags)
    assert points_of(out) == points_of(tmp_path / "logs")
    assert messages_of(out) == ([], ["it has a column for each tag, where an empty cell counts as no point"])


ROWS = st.tuples(
    st.sampled_from(["a", "b/c", "."]), st.sampled_from(["x", "y", "é"]), st.integers(-(2**63), 2**63 - 1), st.floats()
)


@settings(max_examples=25)
@given(st.lists(ROWS, min_size=1, max_size=40), st.integers(1, 9), st.booleans())
def test_rows_in_any_order_keep_their_order_within_a_tag(tmp_path, rows, group_size, use_dictionary):
    columns = dict(zip(("run", "tag", "step", "value"), map(list, zip(*rows, strict=True)), strict=True))
    path = written(tmp_path, columns, row_group_size=group_size, use_dictionary=use_dictionary)
    expected = [(*row[:3], repr(row[3])) for row in rows]
    assert sorted(points_of(path), key=lambda row: row[:2]) == sorted(expected, key=lambda row: row[:2])


def test_a_dataset_that_duckdb_wrote_opens(tmp_path):
    file = exported(DATA / "resume", tmp_path / "file.parquet")
    duckdb.sql(f"copy (from '{file}') to '{tmp_path}/set.parquet' (format parquet, partition_by run)")
    assert sorted(points_of(tmp_path / "set.parquet")) == sorted(points_of(DATA / "resume"))


def test_other_types_are_converted_and_what_is_left_out_is_said(tmp_path):
    noon = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.UTC)
    columns = {
        "run": [7, 7, None],
        "step": [1.0, 2.0, 3.0],
        "wall_time": [noon] * 3,
        "n": [1, None, 3],
        "by": ["me"] * 3,
    }
    path = written(tmp_path, columns)
    assert tbdesk.load(path).scalars().to_numpy().tolist() == [["7", "n", 1, noon.timestamp(), 1.0]]
    problems, notes = messages_of(path)
    assert problems == ["left out 1 row without a run, a tag or a step"] and "left out: “by”" in notes[1]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["a"], "label": [1]}, "needs a column “step”.*this one has “text”, “label”"),
        ({"group": ["g"], "tag": ["a"], "step": [1], "mean": [1.0]}, "it holds statistics of groups"),
        ({"step": [0.5], "loss": [1.0]}, "row group 1 of 1 is left out: .*0.5"),
    ],
)
def test_a_table_that_is_not_of_scalars_is_explained(tmp_path, columns, message):
    (problem,), _ = messages_of(written(tmp_path, columns))
    assert re.search(message, problem)


def test_a_file_that_unpacks_to_a_huge_table_is_stopped(tmp_path):
    path = tmp_path / "table.parquet"
    duckdb.sql(f"copy (select 1 as step, 1 as a from range(3000000)) to '{path}' (row_group_size 3000000)")
    (problem,), _ = messages_of(path)
    assert problem == "the rest is not read: it has over 1,000 rows for each of its bytes"


def test_damage_costs_one_row_group_or_one_file(tmp_path):
    columns = {"tag": ["a"] * 30, "step": range(30), "value": range(30)}
    path = written(tmp_path, columns, row_group_size=10, write_page_checksum=True)
    chunk = pq.read_metadata(path).row_group(1).column(2)
    path.write_bytes(wire.flipped(path.read_bytes(), chunk.data_page_offset - 2))
    assert [row[2] for row in points_of(path)] == [*range(10), *range(20, 30)]
    assert "row group 2 of 3 is left out" in messages_of(path)[0][0]
    out = exported(DATA / "resume", tmp_path / "out", "--partition")
    (cut := out / "run=no_purge" / "data.parquet").write_bytes(cut.read_bytes()[:-9])
    assert points_of(out) == [row for row in points_of(DATA / "resume") if row[0] != "no_purge"]
    (problem,) = tbdesk.load(out).problems
    assert problem.path == str(cut) and "cannot be read as Parquet" in problem.message


@pytest.mark.parametrize("flags", [[], ["--wide"], ["--partition", "--all-points"]])
def test_points_that_left_memory_are_read_again_or_reported_lost(tmp_path, flags):
    def write_logs(first_step):
        for run in "ab":
            data = wire.scalars(range(first_step, 500)) + wire.scalars(range(9), "short")
            wire.write(tmp_path / "logs" / run, data)
        return tbdesk.load(tmp_path / "logs").scalars().drop(columns="wall_time")

    expected = write_logs(0)
    out = exported(tmp_path / "logs", tmp_path / "out.parquet", *flags)
    other_out = exported(tmp_path / "logs", tmp_path / "other.parquet", *flags)
    with page_memory.using_limit(0):
        logs, other = tbdesk.load(out), tbdesk.load(other_out)
        assert_frame_equal(logs.scalars().drop(columns="wall_time"), expected)
        assert len(other.scalars()) == len(expected)  # Only the page that was read last stays in memory.
        write_logs(1)
        exported(tmp_path / "logs", out, *flags)
        with pytest.raises(OSError, match=r"out\.parquet.* was changed or removed after it was read"):
            logs.scalars()


def test_a_dataset_is_found_in_folders_and_archives_but_other_parquet_files_are_not(tmp_path):
    (top := tmp_path / "top").mkdir()
    exported(DATA / "resume", top / "set", "--partition", "--runs", "^no_purge")
    exported(DATA / "resume", top / "file.parquet")
    wire.write(top / "run=1", wire.scalars([0]))
    for path in (top, shutil.make_archive(tmp_path / "packed", "zip", top)):
        assert (logs := tbdesk.load(path)).runs == ["run=1", "set/no_purge"] and not logs.problems


@pytest.mark.slow
def test_a_dataset_opens_on_another_machine(serve):
    store = serve("mock s3")
    exported(DATA / "resume", store.folder / "set", "--partition")
    assert points_of(f"{store.url}/set") == points_of(DATA / "resume")


@pytest.mark.parametrize("flags", [[], ["--partition"]])
def test_an_export_that_is_replaced_is_read_again(tmp_path, opened, timing, flags):
    timing.update(poll=0.05, full_poll=0.05)
    out = exported(DATA / "resume", tmp_path / "out.parquet", *flags)
    assert len((session := opened(out)).finish().runs) > 1
    exported(DATA / "resume", out, "--runs", "^no_purge", "--tags", "loss", *flags)
    snapshot = follow_until(session, lambda snapshot: [run.points for run in snapshot.runs] == [50])
    assert not snapshot.problems


def test_without_pyarrow_the_problem_says_what_to_install(tmp_path, monkeypatch):
    path = exported(DATA / "resume", tmp_path / "out.parquet")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert "pip install pyarrow" in messages_of(path)[0][0]
