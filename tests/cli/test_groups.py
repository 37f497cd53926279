import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.support import wire
from tests.support.commands import tbdesk


@pytest.fixture
def sweep(tmp_path):
    for name, points in {"=a/seed0": {0: 0, 4: 4}, "=a/seed1": {0: 2, 2: 6}, "lone": {1: 1}}.items():
        wire.write(tmp_path / "logs" / name, b"".join(wire.scalar(*point) for point in points.items()))
    return tmp_path / "logs"


def test_export(sweep):
    done = tbdesk("export", sweep, "--group-by", "(.*)/seed", "-o", "-")
    assert done.stdout.splitlines() == [
        "group,tag,step,mean,std,min,max,count",
        f"'=a,loss,0,1.0,{2**0.5},0.0,2.0,2",
        f"'=a,loss,2,4.0,{8**0.5},2.0,6.0,2",
        "'=a,loss,4,4.0,nan,4.0,4.0,1",
        "lone,loss,1,1.0,nan,1.0,1.0,1",
    ]
    assert "1 run does not match" in done.stderr


def test_every_format_and_the_extra_columns(sweep, tmp_path):
    flags = ["--group-seeds", "--runs", "seed", "--centre", "median", "--band", "quartiles"]
    expected = pd.read_csv(io.StringIO(tbdesk("export", sweep, *flags, "-o", "-").stdout)).assign(group="=a")
    assert expected[["median", "q1", "q3"]].values.tolist() == [[1, 0.5, 1.5], [4, 3, 5], [4, 4, 4]]
    for name in ("t.json", "t.parquet"):
        assert tbdesk("export", sweep, *flags, "-o", tmp_path / name).returncode == 0
    from_json = pd.DataFrame(json.loads((tmp_path / "t.json").read_text())).astype({"std": float})
    for frame in (from_json, pd.read_parquet(tmp_path / "t.parquet")):
        pd.testing.assert_frame_equal(frame.astype({"group": str, "tag": str}), expected, check_dtype=False)


def test_plot_draws_the_band(sweep, tmp_path):
    def tinted_fraction(*flags):
        assert tbdesk("plot", sweep, "--group-seeds", *flags, "--dpi", 72, "-o", tmp_path / "a.png").returncode == 0
        red, _, blue = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), int).T
        return ((blue - red > 20) & (red > 190)).mean()

    assert tinted_fraction() > 0.1 > 0.01 > tinted_fraction("--band", "none")
    assert tinted_fraction("--log-x", "--log-y", "--smoothing", 0.5, "--band", "min-max") > 0.01


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--group-by", "("], 2, "not a valid regular expression"),
        (["--band", "sem"], 2, "need --group-by"),
        (["--group-seeds", "--wide"], 2, "cannot be combined"),
        (["--group-by-hparam", "lr"], 1, "no run has the hyperparameter 'lr'"),
    ],
)
def test_invalid_arguments(sweep, flags, status, message):
    done = tbdesk("export", sweep, *flags, "-o", "-")
    assert done.returncode == status and message in done.stderr
