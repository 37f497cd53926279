"""Names from logs stay text, wherever they are shown or saved."""

import csv
import io
import json
import re
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAction, QHelpEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QLabel, QTableView, QToolTip, QWidget

from tbdesk import cli
from tbdesk.tables.frames import write_frame
from tests.support import touring
from tests.support.named_logs import WRITERS
from tests.support.names import HOSTILE
from tests.support.systems import IS_WINDOWS

MARKUP, FORMULA = HOSTILE[:2]
TIP, SVG = Qt.ItemDataRole.ToolTipRole, "{http://www.w3.org/2000/svg}"
PANELS = {
    "runs": "runs scalars hyperparameters histograms images text audio pr-curves tensors meshes graphs log problems",
    "jobs": "jobs throughput memory cpu",
    "profile": "device-queue cpu pipeline",
    "trace": "trace device-queue cpu comparison",
    "dump": "graphs debugger",
}


def texts_that_may_be_html(panel):
    """Yields the tooltips, and the text of every label that is not set to plain text."""
    for widget in touring.in_view(panel, QWidget):
        QApplication.sendEvent(widget, QHelpEvent(QEvent.Type.ToolTip, QPoint(40, 10), QPoint()))
        yield from (widget.toolTip(), QToolTip.text())
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            yield widget.text()
        if isinstance(widget, QAbstractItemView):
            yield from (cell.data(TIP) or "" for cell in touring.cells(widget))
        if isinstance(widget, QTableView):
            header = widget.horizontalHeader()
            yield from (
                widget.model().headerData(column, header.orientation(), TIP) or "" for column in range(header.count())
            )
    QToolTip.hideText()


def check_table(path):
    """Returns the file's text."""
    text = path.read_bytes().decode()
    rows = list(csv.reader(io.StringIO(text, newline="")))
    assert len(set(map(len, rows))) == 1, path
    assert [cell for row in rows for cell in row if cell.startswith("=")] == [], path
    return text


def check_drawing(path):
    root = ElementTree.parse(path).getroot()
    assert not list(root.iter(f"{SVG}img")), path
    return "".join(root.itertext())


def check_name_and_choose_path(folder, suffix, proposed):
    assert re.fullmatch(r"\w[\w-]{0,100}\.\w+", Path(proposed).name) and ".." not in proposed
    return folder / f"{len(list(folder.iterdir()))}{suffix}"


@pytest.mark.parametrize("kind", WRITERS)
def test_in_the_window(app, tmp_path, kind):
    window = app.window
    logs, out = tmp_path / ("&lt;b&gt; &amp;" if IS_WINDOWS else f"{MARKUP}\udcff"), tmp_path / "out"
    seen = set()
    tips = []
    WRITERS[kind](logs)
    out.mkdir()
    touring.load(window, logs)
    for name, panel in touring.each_panel(window):
        seen.add(name)
        touring.point_at(window, panel)
        tips += texts_that_may_be_html(panel)
        assert window.minimumSizeHint().width() < 1400, name
        ways = [(action, suffix) for action, suffixes in touring.ways_to_save(panel) for suffix in suffixes]
        if name == "runs":
            ways.append((panel.menus.save, ".csv"))
        if name == "scalars":  # A single chart is named after its tag.
            ways += [(partial(panel.exports.save, [key]), ".svg") for key in panel.grid.keys]
        for action, suffix in [way for way in ways if way[1] not in (".png", ".pdf")]:
            with touring.answering(partial(check_name_and_choose_path, out, suffix)):
                action()
            touring.settle(window)
        assert touring.messages(window) == [], name
    tips += [*texts_that_may_be_html(window), *(action.toolTip() for action in window.findChildren(QAction))]
    assert seen >= set(PANELS[kind].split())
    assert [tip for tip in tips if MARKUP in tip or len(tip) > 5000] == []
    assert any("&lt;img src=x&gt;" in tip for tip in tips)
    assert f"'{FORMULA}" in "".join(map(check_table, out.glob("*.csv")))
    assert re.search(r"<img|=1\+1", "".join(map(check_drawing, out.glob("*.svg"))))
    assert all(isinstance(json.loads(path.read_bytes()), list) for path in out.glob("*.json"))


def test_in_the_commands(application, tmp_path, capsys):
    logs, out = tmp_path / "logs", tmp_path / "a" / "b" / "c"
    for kind, write in WRITERS.items():
        write(logs / kind)
    out.mkdir(parents=True)
    calls = [
        ["info", logs],
        ["jobs", logs / "jobs"],
        ["debug", logs],
        ["trace", logs],
        ["profile", logs / "profile" / FORMULA, "--no_plot"],
    ]
    for call in calls:
        assert cli.run(list(map(str, call))) == 0
        printed = "".join(capsys.readouterr())
        assert "<img" in printed and "two\nlines" not in printed and "error in tbdesk" not in printed, call
        assert cli.run([*map(str, call), "--json"]) == 0 and json.loads(capsys.readouterr().out)
    for number, flags in enumerate([[], ["--wide"], ["--group-by-hparam", "text"], ["--images", str(out)]]):
        assert cli.run(["export", str(logs / "runs"), "-o", str(out / f"{number}.csv"), *flags]) == 0
    assert all(f"'{FORMULA}" in check_table(path) for path in out.glob("*.csv"))
    images = [path.relative_to(out).as_posix() for path in tmp_path.rglob("*.png")]
    assert len(images) == 2 * len(HOSTILE)
    assert all(re.fullmatch(r"([\w-]{1,100}/){2}[\d-]+\.png", path) for path in images)


@pytest.mark.parametrize("mark", ";\t\r")
def test_no_formula_starts_inside_a_cell(mark):
    file = io.BytesIO()
    write_frame(pd.DataFrame({"name": [f"a{mark}{FORMULA}"], "n": [1.5]}), ".csv", file)
    assert file.getvalue().decode().endswith(f'\n"a{mark}{FORMULA}",1.5\n')
