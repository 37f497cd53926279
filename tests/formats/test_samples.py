"""Files from real writers, against what TensorBoard reads from them."""

import json
import math

import numpy as np
import pytest

from tbdesk import cli
from tests.support.places import DATA, SAMPLES, needs_samples
from tests.support.reading import only_run, snapshot_of

BUNDLED = [DATA / name for name in ("degenerate", "dtypes", "keras_fit", "resume", "tf2_summary")]
SHARED = [path.parent for path in sorted(SAMPLES.glob("events*/*/expected.json"))] or [SAMPLES]
CASES = [
    *(pytest.param(path, id=path.name) for path in BUNDLED),
    *(pytest.param(path, id=f"shared-{path.name}", marks=needs_samples) for path in SHARED),
]


def expected_runs(folder):
    runs = json.loads((folder / "expected.json").read_text())["runs"]
    if folder.name == "degenerate":  # TensorBoard stops at the bad record; tbdesk also reads the three after it.
        whole = runs["empty_record"]["tags"]["x"]
        damaged = runs["bad_payload_crc"]["tags"]["x"]
        del damaged["stats"], damaged["last_wall_time"]
        damaged.update(count=5, last_step=5, **{key: whole[key][:2] + whole[key][3:] for key in ("steps", "values")})
    return runs


@pytest.mark.parametrize("folder", CASES)
def test_info_lists_what_tensorboard_does(folder, capsys):
    assert cli.run(["info", str(folder), "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    keys = ("kind", "count", "other_kind_points")
    assert {name: {key: run[key] for key in ("hparams", "tags")} for name, run in listed["runs"].items()} == {
        name: {
            "hparams": run["hparams"] or {},
            "tags": {tag: {key: facts[key] for key in keys if key in facts} for tag, facts in run["tags"].items()},
        }
        for name, run in expected_runs(folder).items()
    }
    assert [problem["offset"] for problem in listed["problems"]] == ([194] if folder.name == "degenerate" else [])


@pytest.mark.parametrize("folder", CASES)
def test_every_point_is_what_tensorboard_reads(folder, default_kernel):
    runs = {run.name: run for run in snapshot_of(folder).runs}
    for name, expected in expected_runs(folder).items():
        segments = runs[name].segments
        assert [segment.purge_step for segment in segments if segment.purge_step is not None] == expected[
            "session_start_steps"
        ]
        for tag, facts in expected["tags"].items():
            series = [
                segment.series[tag, facts["kind"]] for segment in segments if (tag, facts["kind"]) in segment.series
            ]
            steps, times, values = (
                np.concatenate([getattr(block, column) for block in series])
                for column in ("steps", "wall_times", "values")
            )
            found = {"first_step": steps[0], "last_step": steps[-1], "steps": steps.tolist()}
            found |= {"first_wall_time": times[0], "last_wall_time": times[-1]}
            assert {key: found[key] for key in found if key in facts} == {
                key: facts[key] for key in found if key in facts
            }
            if "values" in facts:
                assert list(map(repr, values.tolist())) == [repr(float(value)) for value in facts["values"]]
            if stats := facts.get("stats"):
                finite = values[np.isfinite(values)].tolist()
                np.testing.assert_equal(values[[0, -1]], [float(stats["first"]), float(stats["last"])])
                assert (min(finite, default=None), max(finite, default=None)) == (stats["min"], stats["max"])
                assert math.fsum(finite) == pytest.approx(stats["sum"], rel=1e-9)
                assert sum(block.non_finite for block in series) == stats["non_finite"]


@pytest.mark.parametrize("renamed", [False, True])
def test_mindspore(default_kernel, tmp_path, renamed):
    (tmp_path / "log").write_bytes(next(DATA.glob("mindspore/*_MS")).read_bytes())
    (segment,) = only_run(tmp_path / "log" if renamed else DATA / "mindspore").segments
    found = {}
    for (tag, kind), series in segment.series.items():
        points = list(map(list, zip(series.steps.tolist(), series.values.tolist(), strict=True)))
        found.setdefault(f"{kind}s", {})[tag] = points if kind == "scalar" else series.steps.tolist()
    assert found == json.loads((DATA / "mindspore" / "expected.json").read_text())
