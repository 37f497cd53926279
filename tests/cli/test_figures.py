"""Labels, styles, reference lines, notes and the legend's place, as other programs read the saved picture."""

import html
import re
import subprocess
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from tbdesk import cli
from tests.cli.test_picture_layout import overlap
from tests.support import wire
from tests.support.places import DATA


@pytest.fixture
def plot(qapp, tmp_path):
    for number, name in enumerate(("ppo/0", "ppo/1", "sac/0", "sac/1", "$x_1$/0")):
        wire.write(tmp_path / "logs" / name, b"".join(wire.scalar(step, step * number) for step in range(0, 101, 10)))

    def run(name, *flags, source=tmp_path / "logs"):
        assert cli.run(["plot", str(source), "-o", str(tmp_path / name), *map(str, flags)]) == 0
        return tmp_path / name

    return run


def words_in(pdf):
    page = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True)
    found = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', page)
    return [(html.unescape(word), tuple(map(float, box))) for *box, word in found]


def texts_in(svg):
    return [html.unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)</text>", svg.read_text())]


def test_styles_of_groups(plot):
    styles = "--label", r"sac=Ours $\lambda$", "--order", "sac,ppo", "--colour", "sac=#aa0055", "--dash", "sac=dotted"
    svg = plot("a.svg", "--group-by", "(.*)/", "--no-run-counts", *styles)
    texts = texts_in(svg)
    assert texts[texts.index("Ours ") :][:4] == ["Ours ", "λ", "ppo", "$x_1$"]  # A run's name is never math.
    strokes = re.findall(r'<g [^>]*stroke="#aa0055"[^>]*>', svg.read_text())
    assert any("stroke-dasharray" in stroke for stroke in strokes)
    assert "ppo (2 runs)" in texts_in(plot("b.svg", "--group-by", "(.*)/"))


def test_a_method_looks_the_same_in_every_facet(plot):
    styles = "--label", r"sac=Ours $\lambda$", "--order", "sac", "--colour", "sac=#aa0055", "--hline", "1k=Expert"
    for grouping in ((), ("--group-by", "(.*)/", "--no-run-counts")):
        svg = plot("a.svg", "--runs", "ppo|sac", "--facet-by-name", "/(.)", "--note", "50=Here", *grouping, *styles)
        texts = texts_in(svg)
        assert texts[texts.index("Ours ") :][:3] == ["Ours ", "λ", "ppo"]
        assert [texts.count(text) for text in ("λ", "Expert", "Here")] == [1, 1, 1]
        assert len(re.findall(r'stroke="#aa0055"[^>]*>\s*<path', svg.read_text())) >= 2


def test_scripts_are_smaller_and_off_the_baseline(plot):
    boxes = dict(words_in(plot("a.pdf", "--title", "val_loss", "--x-label", "Base $_{low}$ $^{high}$")))
    base, low, high = boxes["Base"], boxes["low"], boxes["high"]
    assert "val_loss" in boxes and low[3] - low[1] < 0.8 * (base[3] - base[1])
    assert high[1] < base[1] and low[3] > base[3]


def test_limits_and_reference_lines(plot):
    boxes = dict(words_in(plot("a.pdf", "--x-limits", "-20:60", "--hline", "1k=Expert", "--vline", "40=Switch")))
    assert "1000" in boxes and ("-20" in boxes or "−20" in boxes) and "80" not in boxes
    assert boxes["Expert"][1] == pytest.approx(boxes["1000"][1], abs=12)
    assert min(abs(edge - sum(boxes["40"][::2]) / 2) for edge in boxes["Switch"][::2]) < 4


def test_labels_of_crowded_notes_never_overlap_and_the_rest_are_counted(plot):
    notes = [flag for number in range(30) for flag in ("--note", f"{50 + number % 3}=note{number}")]
    words = words_in(plot("a.pdf", "--preset", "column", *notes))
    assert [(a, b) for (a, first), (b, second) in combinations(words, 2) if overlap(first, second)] == []
    text = " ".join(word for word, _ in words)
    shown = len(re.findall(r"note\d", text))
    assert shown > 10 and f"No room for {30 - shown} labels" in text


@pytest.mark.parametrize("place", ["inside", "upper-right", "lower-left"])
@pytest.mark.parametrize("shape", ["rising", "cross", "zigzag"])
def test_a_legend_never_covers_data(plot, tmp_path, shape, place):
    """The data is red. Long straight segments and bands count too, though they have no point under the legend."""
    values = {"rising": [(0, 9), (0, 6)], "cross": [(0, 9), (9, 0)], "zigzag": [(0, 9) * 4, (9, 0) * 4]}[shape]
    for name, run in zip("ab", values, strict=True):
        wire.write(tmp_path / shape / name, b"".join(wire.scalar(*point) for point in enumerate(run)))
    flags = "--group-by", "()", "--size", "500x360", "--dpi", 96, "--legend", place
    name = "--label", "(empty)=Legend", "--colour", "(empty)=#ff0000", "--no-run-counts"
    (box,) = [box for word, box in words_in(plot("a.pdf", *flags, *name, source=tmp_path / shape)) if word == "Legend"]
    pixels = np.array(Image.open(plot("a.png", *flags, *name, source=tmp_path / shape)), int)
    left, top, right, bottom = (round(edge * 96 / 72) for edge in box)
    is_red = pixels[..., 0] - pixels[..., 1] > 20
    assert is_red.sum() > 1000
    # The legend has a background, so look at a ring around it too. Only its own piece of line may be red.
    is_red[(top + bottom) // 2 - 3 : (top + bottom) // 2 + 4, left - 28 : left - 4] = False
    assert not is_red[top - 3 : bottom + 3, left - 29 : right + 2].any()
    if (shape, place) != ("zigzag", "inside") and (shape, place) != ("cross", "inside"):
        assert is_red[top:].any() if place != "lower-left" else bottom < 300  # It is in the chart, and not below it.


def test_a_column_grows_so_that_a_whole_panel_can_be_read(plot, capsys):
    words = dict(words_in(plot("a.pdf", "--preset", "column", source=DATA / "jobs/sacct/parsable2.txt")))
    assert min(words[word][3] - words[word][1] for word in ("Queued", "Makespan")) > 6.5
    assert max(box[2] for box in words.values()) < 234
    errors = capsys.readouterr().err
    assert "inches high" in errors and "shrinks" not in errors


def test_a_workspace_holds_it_all(plot):
    svg = plot("a.svg", "--preset", "column", "--tags", "^accuracy$", source=DATA / "settings/figure-version-1.tbdesk")
    texts = texts_in(svg)
    assert {"Mine, ", "val", "Epoch", "θ", "Chance", "η", "3"} <= set(texts)
    assert texts.index("Ours, ") < texts.index("run-00") < texts.index("run-02") and "#aa0055" in svg.read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--label dqn=DQN", "'dqn=DQN' names no line of the picture; the lines are '$x_1$/0', 'ppo/0'"),
        ("--label ppo/0", "must be a line's name, = and a value"),
        ("--order ppo/0,dqn", "'dqn' names no line"),
        ("--colour ppo/0=teal", "#1a2b3c, or blue"),
        ("--dash ppo/0=wavy", "solid, dashed"),
        ("--x-limits 5", "must be LOW:HIGH"),
        ("--y-limits 5:1", "must be below the second"),
        ("--y-limits 0:1 --log-y", "must be above 0"),
        ("--hline nan", "'nan' is not a number"),
        ("--note 5", "must be a step, = and a text"),
        ("--note 1e30=x", "too large"),
    ],
)
def test_bad_flags_are_named(plot, capsys, flags, message):
    with pytest.raises((SystemExit, AssertionError)):
        plot("a.png", *flags.split())
    assert message in capsys.readouterr().err


def test_the_scatter_plot_has_reference_lines_at_their_values_and_a_colour_bar(plot, tmp_path, capsys):
    for number in range(5):
        wire.write(tmp_path / "sweep" / str(number), wire.scalar(0, 100 + 100 * number))
        (tmp_path / "sweep" / str(number) / "params.json").write_text(f'{{"depth": {number + 11}}}')
    flags = "--panel", "hyperparameters", "--tags", "against", "--hline", "300=Old", "--hline", "700=Goal"
    words = words_in(plot("a.pdf", *flags, "--vline", "12=Ours", "--y-limits", "0:", source=tmp_path / "sweep"))
    boxes = dict(words)
    on_axis, on_bar = (box[1] for word, box in words if word == "300")
    assert on_axis == pytest.approx(on_bar, abs=1) and boxes["Old"][1] == pytest.approx(on_axis, abs=12)
    assert boxes["Goal"][1] == pytest.approx(2 * boxes["500"][1] - on_axis, abs=12)
    assert min(abs(edge - sum(boxes["12"][::2]) / 2) for edge in boxes["Ours"][::2]) < 4
    assert "take no limits" in capsys.readouterr().err
