"""Every panel at every preset, as Poppler reads the PDF."""

import re
import subprocess
from collections import Counter
from html import unescape
from itertools import combinations

import pytest

from tbdesk import cli
from tbdesk.charts.picture import PRESETS
from tests.support import wire
from tests.support.places import DATA

PANELS = {
    "scalars": "keras_fit",
    "hyperparameters": "hparams_sweep",
    "histograms": "keras_fit",
    "images": "torch_all",
    "pr-curves": "torch_all",
    "meshes": "meshes/torch",
    "jobs": "jobs/sacct/parsable2.txt",
    "throughput": "jobs/iteration_variants",
    "memory": "jobs/memory",
    "gpu": "jobs/gpu",
    "cpu": "minddata/slow-first-map",
    "device-queue": "minddata/slow-first-map",
    "pipeline": "minddata/slow-first-of-concat",
    "debugger": "tfdbg/eager_nan",
}


@pytest.fixture
def page_of(qapp, tmp_path):
    """Plots a PDF, and returns its size in points, its words with their boxes, and its text."""

    def plot(path, *flags):
        pdf = tmp_path / "a.pdf"
        assert cli.run(["plot", str(path), "-o", str(pdf), *flags]) == 0
        page = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True)
        found = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', page)
        size = tuple(map(float, re.search(r'width="(.*?)" height="(.*?)"', page).groups()))
        text = " ".join(subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True).split())
        return size, [(unescape(word), tuple(map(float, box))) for *box, word in found], text.replace("ﬁ", "fi")

    return plot


def overlap(first, second):
    """A word's box is a whole line high, so boxes may share a little of their height."""
    across = min(first[2], second[2]) - max(first[0], second[0])
    down = min(first[3], second[3]) - max(first[1], second[1])
    return across > 0.5 and down > 0.35 * min(first[3] - first[1], second[3] - second[1])


@pytest.mark.parametrize(
    "preset", ["slide", *(pytest.param(name, marks=pytest.mark.slow) for name in PRESETS if name != "slide")]
)
@pytest.mark.parametrize("panel", PANELS)
def test_no_text_is_cut_or_covered(page_of, panel, preset):
    (width, height), words, text = page_of(DATA / PANELS[panel], "--panel", panel, "--preset", preset)
    assert words and "…" not in text and not re.search(r"\d more", text)
    assert [word for word, box in words if min(box) < 0 or box[2] > width or box[3] > height] == []
    assert [(a, b) for (a, first), (b, second) in combinations(words, 2) if overlap(first, second)] == []


def test_the_jobs_slide_says_each_thing_once_and_gives_the_timeline_the_room(page_of):
    flags = ("--panel", "jobs", "--preset", "slide", "--tags", "Timeline|^Jobs|^GPUs in|CDF")
    (_, height), words, text = page_of(DATA / PANELS["jobs"], *flags)
    assert text.count("Time since the first submission") == 1
    assert text.count("parsable2.txt") == 3  # The table's row, the timeline's title and one legend.
    tops = {word: box[1] for word, box in words}
    timeline, waiting, running = (
        tops["waiting"] - tops["Timeline:"],
        tops["running"] - tops["waiting"],
        tops["use"] - tops["running"],
    )
    assert timeline > 1.3 * waiting and min(waiting, running) > height / 8


def test_a_grid_of_scalars_names_each_tag_once(page_of, tmp_path):
    wire.write(tmp_path / "run", b"".join(wire.scalar(n, n, tag) for n in range(9) for tag in ("aa", "bb", "cc", "dd")))
    counts = Counter(word for word, _ in page_of(tmp_path / "run", "--preset", "slide")[1])
    assert [counts[word] for word in ("aa", "dd", "Step", "run")] == [1, 1, 2, 1]


def test_text_that_shrinks_too_far_is_reported(page_of, tmp_path, capsys):
    wire.write(tmp_path / "run", b"".join(wire.scalar(0, 1, f"tag{number}") for number in range(30)))
    page_of(tmp_path / "run", "--preset", "column", "--tags", "tag1$")
    assert capsys.readouterr().err == ""
    page_of(tmp_path / "run", "--preset", "column")
    assert "the text shrinks to" in capsys.readouterr().err
