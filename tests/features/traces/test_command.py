import json

import pytest
from PIL import Image

from tests.support.commands import tbdesk
from tests.support.places import DATA
from tests.support.traces import GPU_STEP, written


def test_json_has_one_object_for_one_trace_and_is_keyed_by_name_for_several(tmp_path):
    written(tmp_path, GPU_STEP, "a.json")
    alone = json.loads(tbdesk("trace", tmp_path, "--json").stdout)
    assert alone["queue_delay"] == {"kernels": 2, "linked": 2, "mean_us": 16.5, "max_us": 25}
    (tmp_path / "b.json").write_text('{"traceEvents": []}')
    done = tbdesk("trace", tmp_path, "--json", "--strict")
    assert (json.loads(done.stdout), done.returncode) == ({"a.json": alone}, 1)
    assert "b.json" in done.stderr and "contains no spans" in done.stderr
    assert list(json.loads(tbdesk("info", tmp_path, "--json").stdout)["traces"]) == ["a.json", "b.json"]


def test_the_report_ends_with_the_verdict():
    assert tbdesk("trace", DATA / "traces/tensorflow-xplane").stdout.splitlines()[-1].startswith("Input loading is")
    assert "found no profiler trace" in tbdesk("trace", DATA / "keras_fit").stderr


@pytest.mark.parametrize("panel", [(), ("--panel", "device-queue"), ("--panel", "utilization")])
def test_the_panels_of_a_trace_are_plotted(tmp_path, panel):
    done = tbdesk("plot", written(tmp_path, GPU_STEP), *panel, "--dpi", 60, "-o", tmp_path / "out.png")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(Image.open(tmp_path / "out.png").getcolors(1 << 20)) > 50


def test_legend_none_also_hides_the_legend_of_the_steps_chart(tmp_path):
    for place in ("none", "below"):
        tbdesk(
            "plot", written(tmp_path, GPU_STEP), "--legend", place, "--tags", "step", "-o", tmp_path / f"{place}.svg"
        )
    assert (tmp_path / "none.svg").stat().st_size < (tmp_path / "below.svg").stat().st_size
