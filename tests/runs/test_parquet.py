"""Parquet files and datasets, as pandas, pyarrow, DuckDB and Spark read them."""

import json
import math
import os
import shutil
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import tbdesk
from tbdesk import cli
from tbdesk.formats.growing import GrowingSegment
from tbdesk.formats.parquet.partitions import folder_names, run_of
from tbdesk.model.run import Run
from tbdesk.runs.export import write_table
from tbdesk.runs.scalar_table import ScalarTable
from tests.support import wire
from tests.support.places import DATA, ROOT
from tests.support.systems import IS_WINDOWS, needs_resource_limits

ODD_NAMES = [
    *(".", "a/b", "a/b/c", "a.", ".hidden", "_under", "lr=0.1,bs=[8]", "50% + more", "a%2Fb", "läuft/实验", "Case"),
    *("case", "NULL", "001", "1", "1e-3", "2024-01-02", "q\"uo'te", "line\nbreak", "a:b*?", "con"),
]
NUMBER_NAMES = ["001", "1", "1e-3", "0.001"]


def export(*arguments):
    return cli.run(["export", *map(str, arguments)])


def write_runs(folder, names):
    for number, name in enumerate(names):
        wire.write(folder / name, wire.scalar(number, math.nan, "nan") + wire.scalars(range(number + 2)))
    return folder


def run_of_points(name, steps_by_tag):
    """Each value is a third of its step."""
    segment = GrowingSegment(name)
    for tag, steps in steps_by_tag.items():
        steps = np.arange(steps.start, steps.stop, steps.step)
        segment.append(tag, steps, 1e9 + steps, steps / 3)
    return Run(name, name, name, [segment.segment()])


def rows_of(frame):
    return sorted(zip(frame["run"], frame["tag"], frame["step"].tolist(), map(repr, frame["value"]), strict=True))


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("all_points", [False, True])
def test_a_file_is_what_pandas_writes(tmp_path, wide, all_points):
    shutil.copytree(DATA / "resume", logs := tmp_path / "logs")
    wire.write(logs / "odd", wire.scalar(1, math.nan, "step") + wire.scalar(1, -math.inf, "step") + wire.scalar(2))
    flags = [flag for flag, is_set in (("--wide", wide), ("--all-points", all_points)) if is_set]
    assert export(logs, "-o", tmp_path / "out.parquet", *flags) == 0
    tbdesk.load(logs).scalars(wide=wide, all_points=all_points).to_parquet(tmp_path / "pandas.parquet", index=False)
    ours, theirs = (pq.ParquetFile(tmp_path / name) for name in ("out.parquet", "pandas.parquet"))
    assert ours.schema.equals(theirs.schema) and ours.read().to_pydict() == theirs.read().to_pydict()
    assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), pd.read_parquet(tmp_path / "pandas.parquet"))


@pytest.mark.parametrize("wide", [False, True])
def test_a_long_table_is_written_in_row_groups_and_read_back(tmp_path, wide):
    runs = [
        run_of_points("a", {"loss": range(700_000), "sparse": range(0, 700_000, 7)}),
        run_of_points("b", {"other": range(5)}),
        run_of_points("c", {"loss": range(300_000)}),
    ]
    seen = []
    with (path := tmp_path / "out.parquet").open("wb") as file:
        write_table(ScalarTable(runs), wide, ".parquet", file, lambda done: seen.append((done, file.tell())))
    assert pq.ParquetFile(path).num_row_groups > 1
    assert seen[-1][0] == 1_100_005 and any(0 < size < path.stat().st_size and done < 1_000_000 for done, size in seen)
    read = tbdesk.load(path).scalars()
    expected = [(run.name, tag, block.steps) for run in runs for tag, block in run.segments[0].scalars.items()]
    for (run, tag, steps), (key, rows) in zip(expected, read.groupby(["run", "tag"]), strict=True):
        assert key == (run, tag) and (rows.step == steps).all() and (rows.value == steps / 3).all()


@pytest.mark.parametrize("names", [ODD_NAMES, NUMBER_NAMES, ["2024-01-02"]], ids=["odd", "numbers", "date"])
def test_a_dataset_opens_in_place(tmp_path, names):
    if IS_WINDOWS:  # The names of these runs cannot be those of folders there.
        names = [name for name in names if name not in ("a.", "case", "q\"uo'te", "line\nbreak", "a:b*?", "con")]
    logs, out = write_runs(tmp_path / "logs", names), tmp_path / "out.parquet"
    assert export(logs, "-o", out, "--partition") == 0
    expected = tbdesk.load(logs).scalars()
    assert set(expected.run) == set(names) and len({name.lower() for name in os.listdir(out)}) == len(names) + 1
    assert_frame_equal((again := tbdesk.load(out)).scalars(), expected)
    assert not again.problems
    assert rows_of(duckdb.sql(f"select * from '{out}/*/*.parquet'").df()) == rows_of(expected)
    assert rows_of(pyarrow.dataset.dataset(out, partitioning="hive").to_table().to_pandas()) == rows_of(expected)


@pytest.mark.slow
@pytest.mark.parametrize("names", [ODD_NAMES, NUMBER_NAMES], ids=["odd", "numbers"])
def test_spark_reads_a_dataset_and_tbdesk_reads_what_spark_writes(tmp_path, names):
    python = os.environ.get("TBDESK_SPARK_PYTHON", ROOT / "build" / "spark" / "bin" / "python")
    if not (os.path.exists(python) and shutil.which("java")):
        pytest.skip("needs Java, and the environment with pyspark that `make test-all` makes")
    logs, out = write_runs(tmp_path / "logs", names), tmp_path / "out.parquet"
    assert export(logs, "-o", out, "--partition") == 0
    program = """import json, pyspark.sql
builder = pyspark.sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
table = builder.config("spark.driver.host", "127.0.0.1").getOrCreate().read.parquet("out.parquet")
table.write.partitionBy("run").parquet("spark.parquet")
json.dump([row.asDict() for row in table.collect()], open("rows.json", "w"))"""
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "LC_ALL": "C.UTF-8", "PYSPARK_PYTHON": str(python)}
    subprocess.run([python, "-c", program], cwd=tmp_path, env=environment, check=True, timeout=280)
    expected = rows_of(tbdesk.load(logs).scalars())
    assert rows_of(pd.DataFrame(json.loads((tmp_path / "rows.json").read_text()))) == expected
    assert rows_of(tbdesk.load(tmp_path / "spark.parquet").scalars()) == expected


def test_a_name_that_is_too_long_for_a_folder_is_kept_in_the_file(tmp_path, capsys):
    names = [f"{'lr=0.1,' * 30}/{'é' * 90}/{end}" for end in "ab"]
    logs = write_runs(tmp_path / "logs", names)
    assert export(logs, "-o", tmp_path / "out", "--partition") == 0
    assert "2 runs have names too long for a folder" in capsys.readouterr().err
    assert tbdesk.load(tmp_path / "out").runs == names
    assert len(duckdb.sql(f"select distinct run from '{tmp_path}/out/*/*.parquet'").fetchall()) == 2


def test_a_folder_name_never_leaves_the_dataset():
    names = ["..", "../x", "/etc", "a\\b", "c:", "a ", "\0", "%", "%2", "%zz"]
    for run, folder in folder_names(names).items():
        assert run_of(folder) == run and not set(folder) & set("/\\: \0") and not folder.endswith(".")


@pytest.mark.parametrize("flags", [["--wide"], ["--all-points"], ["--wide", "--all-points", "--tags", "eval"]])
def test_a_dataset_has_the_rows_of_a_file(tmp_path, flags):
    assert export(DATA / "resume", "-o", tmp_path / "file.parquet", *flags) == 0
    assert export(DATA / "resume", "-o", f"{tmp_path}/set.parquet/", "--partition", *flags) == 0
    expected = pd.read_parquet(tmp_path / "file.parquet").sort_values("run", kind="stable", ignore_index=True)
    rows = pd.read_parquet(tmp_path / "set.parquet").astype({"run": expected.run.dtype})[expected.columns]
    assert_frame_equal(rows.sort_values("run", kind="stable", ignore_index=True), expected)


def test_an_earlier_export_is_replaced_and_not_read_as_a_log(tmp_path):
    logs = write_runs(tmp_path, ["a", "b"])
    assert export(logs, "-o", logs / "out.parquet") == 0
    assert export(logs, "-o", logs / "out.parquet", "--partition") == 0
    assert export(logs, "-o", logs / "out.parquet", "--partition", "--runs", "a") == 0
    assert set(files_in(logs / "out.parquet")) == {"_tbdesk.json", "run=a/data.parquet"}
    assert sorted(os.listdir(logs)) == ["a", "b", "out.parquet"]


@pytest.mark.parametrize("foreign", ["notes.txt", "run=a/events.out.tfevents.1", "other/data.parquet"])
def test_a_folder_with_other_files_is_never_replaced(tmp_path, capsys, foreign):
    logs, out = write_runs(tmp_path / "logs", ["a"]), tmp_path / "out"
    out.mkdir()
    assert export(logs, "-o", out, "--partition") == 0
    (out / foreign).parent.mkdir(exist_ok=True)
    (out / foreign).write_text("mine")
    before = files_in(out)
    assert export(logs, "-o", out, "--partition") == 1 and files_in(out) == before
    assert f"{out} could not be written: the folder holds {foreign.partition('/')[0]}" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [pytest.param([], marks=pytest.mark.slow), ["--partition"]])
@needs_resource_limits
def test_a_failed_write_leaves_the_old_export_whole(tmp_path, flags):
    import resource

    logs, out = write_runs(tmp_path / "logs", ["a"]), tmp_path / "out" / "out.parquet"
    out.parent.mkdir()
    assert export(logs, "-o", out, *flags) == 0
    before = files_in(out.parent)
    wire.write(logs / "b", wire.scalars(range(3000)))
    result = subprocess.run(
        [sys.executable, "-B", "-m", "tbdesk", "export", logs, "-o", out, *flags],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, f"tbdesk: {out} could not be written: File too large\n")
    assert files_in(out.parent) == before and os.listdir(out.parent) == [out.name]


@pytest.mark.parametrize("flags", ["-o -", "-o out.csv", "-o out --group-seeds", "--images out"])
def test_partition_refuses_what_it_cannot_do(flags):
    with pytest.raises(SystemExit, match="2"):
        export(DATA / "resume", "--partition", *flags.split())
