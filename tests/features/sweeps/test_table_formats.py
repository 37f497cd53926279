"""Rounding, and names that mean something in LaTeX, Markdown or a spreadsheet."""

import csv
import io
import math
import random
import re
import shutil
import string
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tbdesk.features.sweeps.axis_mapping import AxisMapping
from tbdesk.features.sweeps.model import Dimension
from tbdesk.features.sweeps.options import TableOptions
from tbdesk.features.sweeps.result_names import result_from
from tbdesk.features.sweeps.table.formats import TableFormat, table_as_text
from tbdesk.features.sweeps.table.layout import layout_of
from tbdesk.features.sweeps.table.model import ResultCell, ResultColumn, ResultRow, ResultsTable
from tbdesk.model.groups import Band, Centre
from tbdesk.model.math_text import formatted
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.text import printable
from tbdesk.runs.facets import NO_FACET, Facet
from tbdesk.runs.goals import Goal

ODD_NAMES = [
    "[1ex] a_b & 50% #1 {x} $y$",
    r"*\input{x} \\ ^^M ~ \end{tabular}",
    "a--b---c ,, <<d>> | ?` !` \"q\" 'r'",
    r"**b** _i_ `c` ~~s~~ a\|b \ ![i](x) <b>t</b> &amp;",
    "www.example.org http://example.org @me :smile:",
    "=1+1",
    "line\nbreak\tand \ud800",
    "Søren Łódź naïve Şişli ą ð « β≤0.5 学习率 ё 🙂",
]


def cell(mean, std=math.nan, left_out=0):
    spread = 0 if math.isnan(std) else std
    return ResultCell(1 if math.isnan(std) else 5, left_out, mean, std, mean, mean - spread, mean + spread)


def table_with(names, facets=(NO_FACET,), tags=("acc",), cells=None):
    columns = [ResultColumn(facet, Metric(tag), Goal.HIGH) for tag in tags for facet in facets]
    samples = [cell(-1.5, 0.25, left_out=1), cell(3e-7, 2e-8), cell(7.0)]
    places = [(row, column) for row in range(len(names)) for column in range(len(columns))]
    cells = cells or {place: samples[sum(place) % 3] for place in places[1:]}
    return ResultsTable([ResultRow(name, name) for name in names], columns, cells, "a_b", Centre.MEAN, Band.STD)


def column_of(*cells):
    table = table_with(["row"] * len(cells), cells={(row, 0): one for row, one in enumerate(cells)})
    return [row[0] for row in layout_of(table, TableOptions()).cells]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([(0.912345, 0.00312), (0.87, 0.0041)], ["0.9123 ± 0.0031", "0.8700 ± 0.0041"]),
        ([(4953.4, 210.2), (-3.2, 40.0), (5000.0, 300.0)], ["4953 ± 210", "-3 ± 40", "5000 ± 300"]),
        ([(0.5, 1e-12)], ["0.50000 ± 0.00000"]),
        ([(3.21e-5, 4e-7), (1.1e-4, 2e-6)], ["(3.210 ± 0.040)e-5", "(11.000 ± 0.200)e-5"]),
        ([(0.25,), (0.5,), (3.21e12,), (2e-9,)], ["0.2500", "0.5000", "3.210e12", "2.000e-9"]),
        ([(12.0,), (0.0,)], ["12", "0"]),
        ([(-0.001, 2.0)], ["0.00 ± 2.00"]),
        ([(1.7e308,), (math.nan,)], ["1.700e308", "NaN"]),
    ],
)
def test_the_digits_follow_the_spread(cells, texts):
    assert [one.text for one in column_of(*(cell(*numbers) for numbers in cells))] == texts


def test_cells_that_look_the_same_as_the_best_are_bold_too():
    assert [one.is_best for one in column_of(cell(0.90001), cell(0.90002), cell(0.8))] == [True, True, False]


def test_results_get_round_ticks_and_a_grid_keeps_its_values():
    def labels(column, values):
        return [label for _, label in AxisMapping(Dimension(column, "", values)).ticks]

    assert labels("last(acc)", [0.7312, 0.7973, 0.8779]) == ["0.75", "0.8", "0.85"]
    assert labels("hparam:lr", [0.0001234, 0.004321, 0.05678]) == ["3e-4", "1e-3", "3e-3", "1e-2", "3e-2"]
    assert labels("hparam:batch", [16.0, 64.0, 256.0]) == ["16", "64", "256"]


def random_names(count):
    generator = random.Random(0)
    return ["".join(generator.choices(string.punctuation + "ab1 ", k=8)).strip() for _ in range(count)]


def test_every_heading_of_the_run_table_is_read_back_and_other_text_is_refused_clearly():
    for tag in random_names(200):
        for statistic in Statistic:
            metric = Metric(tag, statistic, 3 if statistic in (Statistic.AT, Statistic.MEAN) else 0)
            assert result_from(str(metric), {tag}) == metric
        with pytest.raises(ValueError, match=r"no run has the scalar|is not a result"):
            result_from(f"max({tag})", {"other"})


def test_a_markdown_parser_reads_every_name_as_it_is():
    names = [*ODD_NAMES, *random_names(100)]
    table = table_with(names, [Facet(name, name) for name in ODD_NAMES], tags=["<i>*a*"])
    text = table_as_text(table, TableOptions(), TableFormat.MARKDOWN)
    page = ElementTree.fromstring(f"<p>{MarkdownIt().enable(['table', 'strikethrough']).render(text)}</p>")
    assert {element.tag for element in page.iter()} == {"p", "table", "thead", "tbody", "tr", "th", "td", "strong"}
    assert [element.text for element in page.iter("th")] == ["a_b", *map(printable, ODD_NAMES)]
    assert [row[0].text for row in page.find("table/tbody")] == list(map(printable, names))
    assert {float(element.text) for element in page.iter("strong")} == {7} and "last(<i>*a*)" in page.find("p").text


def test_no_name_in_the_csv_is_a_formula():
    text = table_as_text(table_with(ODD_NAMES, tags="ab"), TableOptions(), TableFormat.CSV)
    names = list(dict.fromkeys(row["group"] for row in csv.DictReader(io.StringIO(text.encode().decode()))))
    assert names == [*ODD_NAMES[:5], "'=1+1", "line\nbreak\tand \\ud800", ODD_NAMES[-1]]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("preamble", ["", r"\usepackage[T1]{fontenc}\usepackage{lmodern}"])
def test_the_latex_compiles_and_shows_the_names(preamble, tmp_path):
    facets = [Facet(name, name) for name in ("Half_Cheetah", "[x] 5%")]
    named = table_with([*ODD_NAMES, formatted(r"Ours, $\alpha_{1}^2 = 10^{-3}$ & more")], facets, ["val/a_b", "#1"])
    letters = ["".join(map(chr, range(start, start + 32))) for start in range(0, 0x400, 32)]
    tables = [
        (named, TableOptions()),
        (table_with(["*a", "[b]"], facets, ["val/a_b", "学习率"]), TableOptions(transposed=True)),
        (table_with([*letters, *random_names(60)]), TableOptions()),
    ]
    for number, (table, options) in enumerate(tables):
        text = table_as_text(table, options, TableFormat.LATEX)
        (tmp_path / f"t{number}.tex").write_text(text.replace(r"% \caption", r"\caption"), encoding="utf-8")
    floats = "".join(rf"\begin{{table}}[h]\input{{t{number}}}\end{{table}}" for number in range(len(tables)))
    start = r"\documentclass{article}\usepackage[a3paper,margin=1cm]{geometry}\usepackage{booktabs}"
    (tmp_path / "paper.tex").write_text(rf"{start}{preamble}\begin{{document}}{floats}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
    page = subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path, capture_output=True, text=True)
    shown = re.sub(r"\s", "", page.stdout)
    for part in ("&50%#1{x}$y$", r"*\input{x}\\", "a--b---c,,<<d>>|", "[U+5B66U+4E60U+7387]", "7.00", "±0.25"):
        assert part in shown


def test_a_step_may_be_written_as_on_an_axis():
    steps = [result_from(f"at(acc, {text})", {"acc"}).number for text in ("500k", "1.1M", "2e3")]
    assert steps == [500_000, 1_100_000, 2000]
    for text in ("0.5", "1e30", "nan"):
        with pytest.raises(ValueError, match="expected a whole number"):
            result_from(f"at(acc, {text})", {"acc"})
