import re
import subprocess

import pytest

from tests.support import wire
from tests.support.commands import tbdesk


@pytest.fixture
def words(tmp_path):
    """Plots a PDF, and returns its size and the box of each word in points, as Poppler reads them."""
    wire.write(tmp_path / "rising", b"".join(wire.scalar(n, n) + wire.scalar(n, 99 - n, "falls") for n in range(100)))

    def plot(*flags):
        assert tbdesk("plot", tmp_path, "-o", tmp_path / "a.pdf", *flags).returncode == 0
        page = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "a.pdf", "-"], text=True)
        boxes = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', page)
        size = re.search(r'width="(.*?)" height="(.*?)"', page).groups()
        return tuple(map(float, size)), {word: tuple(map(float, box)) for *box, word in boxes}

    return plot


def test_inches_fonts_and_wording(words):
    size, small = words(
        "--tags", "loss", "--size", "6x4in", "--font-size", 6, "--title", "Mine", "--y-label", "", "--log-y"
    )
    assert size == (432, 288) and "Mine" in small and not {"loss", "(log"} & small.keys()
    _, large = words("--tags", "loss", "--size", "6x4in", "--font-size", 12, "--x-label", "Tokens", "--no-captions")
    assert "Tokens" in large and "Smoothing" in small and not {"Step", "Smoothing"} & large.keys()
    assert large["rising"][3] - large["rising"][1] == pytest.approx(2 * (small["rising"][3] - small["rising"][1]), 0.02)


def test_the_legend_goes_where_it_is_put_or_covers_least(words):
    def place(*flags):
        (width, height), boxes = words("--preset", "column", *flags)
        assert (round(width), round(height)) == (234, 166)
        return "rising" in boxes and (boxes["rising"][0] > width / 2, boxes["rising"][1] > height / 2)

    assert place("--tags", "loss") == (False, False)
    assert place("--tags", "falls") == place("--tags", "loss", "--legend", "right") == (True, False)
    assert place("--tags", "falls", "--legend", "lower-right") == (True, True)
    assert not place("--legend", "none")


def test_a_legend_that_would_span_the_chart_goes_below(tmp_path):
    for name in ("a", "one whose name takes up the whole of a column"):
        wire.write(tmp_path / "runs" / name, wire.scalars(range(9)))
    for place in ("inside", "below"):
        tbdesk("plot", tmp_path / "runs", "--preset", "column", "--legend", place, "-o", tmp_path / f"{place}.png")
    assert (tmp_path / "inside.png").read_bytes() == (tmp_path / "below.png").read_bytes()
