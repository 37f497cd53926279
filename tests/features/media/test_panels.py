import gc
import io
import math
import struct
import wave
import weakref
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMenu

from tbdesk.features.media.options import HistogramMode
from tbdesk.features.media.ui.content.documents import Document, Passage, write_passages
from tbdesk.ui.panels.panel import PanelAction
from tbdesk.ui.theme import LIGHT
from tests.support import wire
from tests.support.media import histogram, image, png, text
from tests.support.places import DATA
from tests.support.window import menu_of

CONTROL = Qt.KeyboardModifier.ControlModifier


def open_panel(app, name):
    app.until(lambda: app.panel(name))
    app.window.docks.bring_forward(name)
    app.until(lambda: app.panel(name).is_in_view)
    return app.panel(name)


def first_chart(panel):
    return next(iter(panel.grid.charts.values()))


def colour_at(widget, place):
    return widget.grab().toImage().pixelColor(place.toPoint()).name()


def test_a_click_on_a_curve_sets_the_step_of_every_panel(app, tmp_path):
    for run, every in (("a", 2), ("b", 7)):
        records = (image(step, png((step, 0, 0))) + text(step, f"at {step}") for step in range(0, 101, every))
        path = wire.write(tmp_path / run, wire.scalars(range(101)) + b"".join(records))
    app.drop(tmp_path)
    app.until(lambda: app.panel("text") and app.grid.charts)
    chart = app.grid.charts["loss"]
    app.click(chart, place := app.at(chart, 41, 41).toPoint())
    app.double_click(chart, place)
    assert app.workbench.linked.step is None
    app.click(chart, place)
    images = open_panel(app, "images")
    assert [chart.figure.subtitle for chart in images.grid.charts.values()] == ["Step 40 · 4 × 2", "Step 35 · 4 × 2"]
    chart = first_chart(images)
    assert colour_at(chart, chart.tile_at(None)[2].center()) == "#280000"
    assert open_panel(app, "text").view.toPlainText().split("\n") == ["a · step 40", "at 40", "b · step 35", "at 35"]
    app.keys("Esc")
    wire.append(path, text(500, "live"))
    app.until(lambda: "live" in app.panel("text").view.toPlainText())
    app.workbench.select(lambda selection: selection.tick([selection.runs[0].key], False))
    assert list(open_panel(app, "images").grid.charts) == ["img · b"]
    images.controller.filter.setText("loss")
    assert not images.grid.keys and app.panel("scalars").controls.filter.text() == "loss"


def test_playing_shows_every_step(app, tmp_path):
    wire.write(tmp_path, b"".join(image(step, png()) for step in range(14)))
    app.drop(tmp_path)
    panel = open_panel(app, "images")
    seen = set()

    def has_finished():
        seen.add(first_chart(panel).figure.subtitle)
        return panel.controller.steps.play.text() == "Play Steps"

    panel.controller.steps.play.click()
    app.until(has_finished)
    assert len(seen) == 14


def test_images_zoom_together_to_crisp_pixels(app, tmp_path):
    board = np.indices((8, 8)).sum(axis=0) % 2 * 100 + 20
    file = io.BytesIO()
    Image.fromarray(board.astype(np.uint8)).save(file, "PNG")
    for run in "ab":
        wire.write(
            tmp_path / run, image(0, file.getvalue(), "x/image/0") + image(0, png("blue", kind="JPEG"), "x/image/1")
        )
    app.drop(tmp_path)
    panel = open_panel(app, "images")
    first, second = panel.grid.charts.values()
    tile = first.tile_at(QPointF(0, 0))[2]
    app.drag(first, tile.topLeft(), tile.center())
    assert second.view.x == pytest.approx((0, 0.5), abs=0.01) and len(second.tiles.pictures) == 2
    across = [tile.topLeft() + QPointF(tile.width() * share, 5) for share in (0.23, 0.27)]
    assert [colour_at(second, place) for place in across] == ["#141414", "#787878"]
    panel.sliders["brightness"].setValue(33)
    app.settle()
    app.hover(second, across[1])
    assert panel.grid.readout.table == [["x 1, y 0", ""], ["Sample", "1"], ["Grey", "120"]]
    assert colour_at(first, across[1]) == "#eeeeee"
    path = tmp_path / "original.png"
    app.answer_file_dialog(path)
    menu = QMenu()
    panel.grid.add_to_menu(first.key, menu)
    app.choose(menu_of(menu.actions()[0]), "Sample 1")
    app.until(path.exists)
    assert path.read_bytes() == file.getvalue()


def test_a_gif_is_animated(app, tmp_path):
    frames = [Image.new("RGB", (4, 4), colour) for colour in ("red", "blue")]
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=60)
    wire.write(tmp_path, image(0, file.getvalue()))
    app.drop(tmp_path)
    chart = first_chart(open_panel(app, "images"))
    seen = set()

    def has_shown_both_frames():
        seen.add(colour_at(chart, chart.tile_at(None)[2].center()))
        return seen == {"#ff0000", "#0000ff"}

    app.until(has_shown_both_frames)


def test_bad_images_are_placeholders_with_the_reason(app, tmp_path):
    header = b"IHDR" + struct.pack(">II", 90_000, 90_000) + png()[24:29]
    huge = png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]
    wire.write(tmp_path, b"".join(image(0, data) for data in (huge, png()[:45], b"<svg/>", png())))
    app.drop(tmp_path)
    *messages, good = first_chart(open_panel(app, "images")).tiles.samples
    reasons = "90,000 × 90,000 is too large", "PNG image is damaged", "not a PNG"
    for reason, message in zip(reasons, messages, strict=True):
        assert reason in message
    assert good.pixels == 8


@pytest.mark.parametrize("mode", HistogramMode)
def test_an_outlier_histogram_does_not_change_the_scale(app, tmp_path, mode):
    path = wire.write(tmp_path, b"".join(histogram(step, 2) for step in range(11)))
    app.drop(tmp_path)
    app.workbench.contexts["media"].options.change(histograms=mode)
    panel = open_panel(app, "histograms")
    chart = first_chart(panel)
    is_ridges = mode is HistogramMode.RIDGES

    def value_range():
        scale = chart.frame.x if is_ridges else chart.frame.y
        return scale[:2]

    before = value_range()
    wire.append(path, histogram(11, 1e30) + histogram(12, math.nan))
    app.until(lambda: chart.figure.notes)
    assert chart.figure.notes == ("Step 11 and 1 more not drawn: extreme values",)
    assert value_range() == before
    place = app.at(chart, -1, 4) if is_ridges else app.at(chart, 4, -1)
    app.click(chart, place.toPoint())
    app.hover(chart, place)
    assert panel.grid.readout.table[:3] == [["Step 4", ""], ["Bucket", "-2 to 0"], ["Count", "3 of 4 (75.0%)"]]
    assert app.workbench.linked.step == 4
    for notches in (40, -80):
        app.wheel(chart, chart.rect().center(), notches, CONTROL)
    assert not chart.view.is_zoomed


def test_text_loads_no_resource(app, tmp_path):
    secret = tmp_path / "secret.png"
    secret.write_bytes(png("red", (200, 200)))
    words = f"**bold** ![a]({secret}) ![b][r] <img src='{secret}'> [link](file:///x)"
    words += f"\n\n|h|\n|-|\n|![c]({secret})|\n\n[r]: file://{secret}"
    wire.write(tmp_path, text(0, words))
    app.drop(tmp_path)
    panel = open_panel(app, "text")
    assert "bold [image] [image] <img" in panel.view.toPlainText()
    assert not any(part in panel.view.toHtml() for part in ("<img", "href"))
    app.click(panel.raw)
    assert panel.view.toPlainText().endswith(words)


def test_only_the_text_that_is_shown_is_kept(app, tmp_path):
    app.drop(wire.write(tmp_path, b"".join(text(step, f"step {step}") for step in range(12))))
    panel = open_panel(app, "text")
    documents = weakref.WeakSet()
    for step in range(12):
        app.workbench.linked.set_step(step)
        app.until(lambda step=step: f"step {step}" in panel.view.toPlainText())
        documents.add(panel.view.document())
    QGuiApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert list(documents) == [panel.view.document()]


def test_search_and_diff(app, tmp_path):
    for run, rate in (("a", 1), ("b", 2)):
        wire.write(
            tmp_path / run,
            b"".join(text(step, f"same\nrate {rate}\nstep {step}") + text(step, "x", "other") for step in range(30)),
        )
    app.drop(tmp_path)
    panel = open_panel(app, "text")
    panel.choose("other")
    panel.search.setText("STEP 17")
    app.until(lambda: len(panel.hits) == 2)
    panel.results.chosen.emit(1)
    app.until(lambda: panel.view.extraSelections())
    assert (app.workbench.linked.step, panel.current) == (17, "note")
    app.click(panel.diff)
    assert panel.view.toPlainText().split("\n")[1:] == ["  same", "- rate 1", "+ rate 2", "  step 17"]
    panel.sides.second.setCurrentIndex(0)
    panel.sides.step.setCurrentText("at step 3")
    panel.sides.step.activated.emit(0)
    app.until(lambda: panel.view.toPlainText().endswith("- step 3\n+ step 17"))
    panel.sides.step.setCurrentText("at the step before")
    app.workbench.linked.set_step(0)
    app.until(lambda: panel.view.toPlainText().endswith("a has no text before step 0."))


def test_audio_goes_to_the_systems_player(app, monkeypatch):
    opened = []

    def open_url(url):
        opened.append(Path(url.toLocalFile()))
        return True

    monkeypatch.setattr(QDesktopServices, "openUrl", open_url)
    app.drop(DATA / "torch_all")
    chart = first_chart(open_panel(app, "audio"))
    assert chart.frame.x.high == pytest.approx(0.2, abs=0.001)
    app.click(chart.buttons[0])
    app.until(lambda: opened)
    assert opened[0].suffix == ".wav" and opened[0].read_bytes().startswith(b"RIFF")


def test_pr_curves_and_tensors(app):
    app.drop(DATA / "torch_all", DATA / "tf2_summary")
    panel = open_panel(app, "pr-curves")
    chart = first_chart(panel)
    assert chart.figure.layers[0].x_range == (0, 1) and min(chart.frame.x.high, chart.frame.y.high) > 1
    app.hover(chart, app.at(chart, 1, 0.52))
    assert (
        dict(panel.grid.readout.table[1:]).items()
        >= {"Threshold": "0", "Precision": "0.52", "True positives": "52"}.items()
    )
    panel = open_panel(app, "tensors")
    panel.choose("no_plugin · tf2_summary")
    app.until(lambda: "float32 [2, 2] · Min 1 · Max 4 · Mean 2.5" in panel.facts.text())
    assert [panel.model.index(1, column).data() for column in range(3)] == ["1", "3.0", "4.0"]
    panel.table.setFocus()
    panel.table.selectRow(1)
    app.keys("Ctrl+C")
    assert QGuiApplication.clipboard().text() == "3.0\t4.0"


def test_every_panel_saves_its_picture_and_its_data(app, tmp_path):
    app.drop(DATA / "torch_all")
    for name in ("histograms", "images", "text", "audio", "pr-curves", "tensors", "graphs"):
        for action, path in (
            (PanelAction.SAVE_ALL, tmp_path / f"{name}.png"),
            (PanelAction.SAVE_DATA, tmp_path / f"{name}.csv"),
        ):
            app.answer_file_dialog(path)
            open_panel(app, name).panel_actions()[action]()
            app.until(path.exists)
        assert np.asarray(Image.open(tmp_path / f"{name}.png")).std() > 5 and len(pd.read_csv(path)) > 1


@pytest.mark.parametrize(("rows", "tables"), [(3, 1), (3000, 0)])
def test_only_a_small_markdown_table_is_laid_out(application, rows, tables):
    document = Document()
    write_passages(document, [Passage("t", [["|a|b|\n|-|-|\n" + "|1|2|\n" * rows]])], False, LIGHT)
    assert len(document.rootFrame().childFrames()) == tables


def test_samples_keep_their_numbers_after_a_damaged_one(app, tmp_path):
    wire.write(tmp_path / "run", image(3, png("red")) + image(3, png()[:20]) + image(3, png("blue")))
    app.drop(tmp_path / "run")
    panel = open_panel(app, "images")
    app.until(lambda: first_chart(panel).tiles)
    menu = QMenu()
    panel.grid.add_to_menu(panel.grid.keys[0], menu)
    samples = menu.findChild(QMenu)
    assert [action.text() for action in samples.actions()] == ["Sample 1", "Sample 3"]
    app.answer_file_dialog(tmp_path / "third.png")
    samples.actions()[1].trigger()
    app.until((tmp_path / "third.png").exists)
    assert (tmp_path / "third.png").read_bytes() == png("blue")


@pytest.mark.parametrize(("count", "notes"), [(1024, ()), (1025, ("Only 1,024 samples are shown",))])
def test_the_limit_of_samples_is_named_only_when_it_is_passed(app, tmp_path, count, notes):
    wire.write(tmp_path, image(0, png()) * count)
    app.drop(tmp_path)
    chart = first_chart(open_panel(app, "images"))
    app.until(lambda: chart.tiles)
    assert (chart.figure.notes, chart.figure.subtitle) == (notes, f"Step 0 · {count:,} samples · 4 × 2")


def test_an_audio_error_names_the_record_of_the_bad_clip(app, tmp_path):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(200))
    good, bad = (
        wire.summary(0, wire.value("a", wire.field(6, wire.field(4, data)))) for data in (file.getvalue(), b"?")
    )
    path = wire.write(tmp_path, good + bad + good)
    app.drop(tmp_path)
    chart = first_chart(open_panel(app, "audio"))
    app.until(lambda: chart.figure.layers)
    (note,) = chart.figure.notes
    assert f"byte {path.read_bytes().index(bad):,}" in note
    assert [layer.label for layer in chart.figure.layers] == ["1", "3"]
