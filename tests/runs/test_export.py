import csv
import io
import json
import math
import random
import struct
import subprocess
import sys

import pandas as pd
import pytest

import tbdesk
from tbdesk import cli
from tbdesk.tables import files
from tbdesk.tables.frames import write_frame
from tests.support import wire
from tests.support.places import DATA
from tests.support.systems import needs_resource_limits


@pytest.fixture
def export(capfd):
    def run(*arguments):
        assert cli.run(["export", *map(str, arguments), "-o", "-"]) == 0
        output = capfd.readouterr()
        return list(csv.reader(io.StringIO(output.out, newline=""))), output.err

    return run


def double(step, number):
    return wire.summary(step, wire.value("x", wire.tensor(2, wire.field(4, struct.pack("<d", number)))))


def test_every_format_is_exact_to_the_last_bit(tmp_path, export):
    rng = random.Random(0)
    values = [
        math.nan,
        math.inf,
        -math.inf,
        -0.0,
        5e-324,
        *(struct.unpack("d", rng.randbytes(8))[0] for _ in range(99)),
    ]
    wire.write(tmp_path, b"".join(double(2**62 + step, value) for step, value in enumerate(values)))
    expected = [(2**62 + step, repr(value)) for step, value in enumerate(values)]
    (header, *rows), _ = export(tmp_path)
    assert header == ["run", "tag", "step", "wall_time", "value"]
    assert [(int(row[2]), row[4]) for row in rows] == expected
    for name in ("out.json", "out.parquet"):
        assert cli.run(["export", str(tmp_path), "-o", str(tmp_path / name)]) == 0
    records = json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail)
    assert [(record["step"], repr(float(record["value"]))) for record in records] == expected
    for frame in (pd.read_parquet(tmp_path / "out.parquet"), tbdesk.load(tmp_path).scalars()):
        assert list(zip(frame["step"].tolist(), map(repr, frame["value"].tolist()), strict=True)) == expected


def test_names_stay_text(tmp_path, export):
    tags = ["=1+1", "+a", "-a", "@a", 'a,"b"\nc', "100%s"]
    wire.write(tmp_path / "=cmd", b"".join(wire.scalar(0, -1, tag) for tag in tags))
    expected = {"'=1+1", "'+a", "'-a", "'@a", 'a,"b"\nc', "100%s"}
    rows, _ = export(tmp_path)
    assert ({row[1] for row in rows[1:]}, {(row[0], row[4]) for row in rows[1:]}) == (expected, {("'=cmd", "-1.0")})
    assert set(export(tmp_path, "--wide")[0][0][2:]) == expected
    assert cli.run(["export", str(tmp_path), "--wide", "-o", str(tmp_path / "o.json")]) == 0
    assert json.loads((tmp_path / "o.json").read_text()) == [{"run": "=cmd", "step": 0, **dict.fromkeys(tags, -1)}]


def test_superseded_points_are_left_out_and_counted(export):
    chosen = (DATA / "resume", "--runs", "^no_purge", "--tags", "loss")
    rows, messages = export(*chosen)
    assert [int(row[2]) for row in rows[1:]] == list(range(50))
    assert "left out 10 points" in messages
    (header, *rows), messages = export(*chosen, "--all-points")
    assert (header[-1], len(rows), messages) == ("superseded", 60, "")
    assert [int(row[2]) for row in rows if row[-1] == "true"] == list(range(20, 30))
    assert (
        tbdesk.load(DATA / "resume").scalars(runs="^no_purge", tags="loss", all_points=True)["superseded"].sum() == 10
    )


def test_wide_keeps_repeated_steps_and_distinguishes_nan_from_blank(tmp_path, export):
    long_run = range(50_250)
    assert len(list(files.row_slices(len(long_run), 2))) > 1, "the run must span several batches"
    points = [(1, 10, "a"), (1, 11, "a"), (0, math.nan, "a"), (1, 20, "step"), (2, 21, "step")]
    wire.write(tmp_path / "r", b"".join(wire.scalar(*point) for point in points))
    wire.write(tmp_path / "s", wire.scalars(long_run, "a"))
    rows, _ = export(tmp_path, "--wide")
    assert list(map(",".join, rows[:5])) == [
        "run,step,a,step_tag",
        "r,0,nan,",
        "r,1,10.0,20.0",
        "r,1,11.0,",
        "r,2,,21.0",
    ]
    assert rows[5:] == [["s", str(step), f"{step}.0", ""] for step in long_run]
    as_read = pd.read_csv(io.StringIO("\n".join(map(",".join, rows))))
    pd.testing.assert_frame_equal(tbdesk.load(tmp_path).scalars(wide=True), as_read)


def test_an_empty_frame_still_has_its_columns(tmp_path):
    logs = tbdesk.load(tmp_path / "missing")
    assert list(logs.scalars().columns) == ["run", "tag", "step", "wall_time", "value"]
    assert (len(logs.scalars(wide=True)), len(logs.hparams()), len(logs.problems)) == (0, 0, 1)


@needs_resource_limits
def test_a_failed_write_leaves_the_old_file_intact(tmp_path):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "out.csv").write_text("old")
    command = [sys.executable, "-B", "-m", "tbdesk", "export", DATA / "resume", "-o", tmp_path / "out.csv"]
    result = subprocess.run(command, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert result.returncode == 1
    assert "out.csv could not be written: File too large" in result.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert cli.run(["export", str(DATA / "resume"), "-o", str(tmp_path / "out.parquet")]) == 1
    assert "pip install pyarrow" in capsys.readouterr().err


@pytest.mark.parametrize("dtype", [object, "string", "category", None])
def test_a_formula_is_escaped_in_a_column_with_blanks(dtype):
    file = io.BytesIO()
    write_frame(pd.DataFrame({"name": pd.Series(["=1+1", None], dtype=dtype), "n": [-1, 2]}), ".csv", file)
    assert file.getvalue() == b"name,n\n'=1+1,-1\n,2\n"
