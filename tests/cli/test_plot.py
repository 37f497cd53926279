import re
import subprocess
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.pictures import blue, peak
from tests.support.places import DATA
from tests.support.systems import IS_WINDOWS


def plot(source, output, *flags):
    done = tbdesk("plot", source, "-o", output, *flags)
    assert (done.returncode, done.stderr) == (0, "")
    return output


def texts(svg):
    return [element.text for element in ElementTree.parse(svg).findall(".//{*}text")]


def test_a_png_shows_the_spike_on_white(spiky, tmp_path):
    image = Image.open(plot(spiky, tmp_path / "a.png", "--size", "1200x800", "--dpi", "150", "--smoothing", "0.99"))
    assert (image.size, round(image.info["dpi"][0]), image.getpixel((0, 0))) == ((1200, 800), 150, (255, 255, 255))
    position, prominence = peak(blue(image)[:700])
    assert (position, prominence) == (pytest.approx(0.7, abs=0.01), pytest.approx(0.97, abs=0.03))


def test_dark(tmp_path):
    assert max(Image.open(plot(DATA / "resume", tmp_path / "a.PNG", "--dark")).getpixel((0, 0))) < 60


def test_an_svg_has_titles_labels_and_a_legend_as_text(tmp_path):
    words = texts(plot(DATA / "resume", tmp_path / "a.svg", "--runs", "no_purge|zero", "--x", "relative", "--log-y"))
    assert {"loss", "eval/acc", "Relative time", "loss (log scale)", "no_purge", "Diamonds mark restarts"} <= set(words)
    assert "restart_from_zero (attempt 2)" in words
    assert "purge_step" not in words


def test_names_stay_text_in_an_svg(tmp_path):
    run = "&amp;" if IS_WINDOWS else "<b>&"  # A folder's name on Windows cannot have angle brackets.
    wire.write(tmp_path / run, wire.scalar(0, tag="<script>\x01</script>"))
    assert {run, r"<script>\x01</script>"} <= set(texts(plot(tmp_path, tmp_path / "a.svg")))


def test_an_svg_of_many_points_is_small(spiky, tmp_path):
    svg = plot(spiky, tmp_path / "a.svg").read_text()
    assert (len(svg) < 400_000, "<image" in svg) == (True, False)


def test_a_pdf_is_one_page_of_the_size_asked_with_real_text(spiky, tmp_path):
    pdf = plot(spiky, tmp_path / "a.pdf", "--size", "1800x1200", "--dpi", "300", "--x", "wall")
    info = subprocess.check_output(["pdfinfo", pdf], text=True)
    assert re.search(r"Pages: +1\n", info)
    assert "432 x 288 pts" in info
    assert "Clock time (from 2023-11-1" in subprocess.check_output(["pdftotext", pdf, "-"], text=True)
    subprocess.run(["pdftoppm", "-png", "-r", "200", "-singlefile", pdf, tmp_path / "page"], check=True)
    assert peak(blue(Image.open(tmp_path / "page.png"))[:700])[0] == pytest.approx(0.7, abs=0.01)
