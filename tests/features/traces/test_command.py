import json

import pytest
from PIL import Image

from tests.support.commands import tbdesk
from tests.support.places import DATA
from tests.support.traces import GPU_STEP, written


def test_one_trace_is_one_object_and_several_go_by_name(tmp_path):
    written(tmp_path, GPU_STEP, "a.json")
    alone = json.loads(tbdesk("trace", tmp_path, "--json").stdout)
    assert alone["queue_delay"] == {"kernels": 2, "linked": 2, "mean_us": 16.5, "max_us": 25}
    (tmp_path / "b.json").write_text('{"traceEvents": []}')
    done = tbdesk("trace", tmp_path, "--json", "--strict")
    assert (json.loads(done.stdout), done.returncode) == ({"a.json": alone}, 1)
    assert "b.json" in done.stderr and "holds no spans" in done.stderr
    assert list(json.loads(tbdesk("info", tmp_path, "--json").stdout)["traces"]) == ["a.json", "b.json"]


def test_the_report_ends_with_the_verdict():
    assert tbdesk("trace", DATA / "traces/tensorflow-xplane").stdout.splitlines()[-1].startswith("The input is")
    assert "found no profiler trace" in tbdesk("trace", DATA / "keras_fit").stderr


@pytest.mark.parametrize("panel", [(), ("--panel", "device-queue"), ("--panel", "utilization")])
def test_its_panels_are_plotted(tmp_path, panel):
    done = tbdesk("plot", written(tmp_path, GPU_STEP), *panel, "--dpi", 60, "-o", tmp_path / "out.png")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(Image.open(tmp_path / "out.png").getcolors(1 << 20)) > 50


def test_no_legend_means_none_in_a_chart_with_its_own(tmp_path):
    for place in ("none", "below"):
        tbdesk(
            "plot", written(tmp_path, GPU_STEP), "--legend", place, "--tags", "step", "-o", tmp_path / f"{place}.svg"
        )
    assert (tmp_path / "none.svg").stat().st_size < (tmp_path / "below.svg").stat().st_size
