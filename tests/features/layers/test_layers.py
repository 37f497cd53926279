"""Families of tags, their heat map, and which tag went wrong first."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tensorboardX import SummaryWriter

from tbdesk import cli
from tbdesk.features.layers.anomalies import AnomalyKind
from tbdesk.features.layers.figures import cell_colours
from tbdesk.features.layers.reading import FamilyReader, with_detail
from tbdesk.features.layers.wording import layers_verdict
from tbdesk.model.pausing import finish
from tbdesk.model.run import Run
from tbdesk.runs.families import families_of
from tbdesk.ui.panels.panel import PanelAction
from tbdesk.workspace.charts import ChartView, Limits
from tests.support import wire
from tests.support.layers import write_blow_up
from tests.support.reading import only_run
from tests.support.rl_sweep import write_run
from tests.support.series import block_with, segment_with


@pytest.fixture(scope="module")
def blow_up(tmp_path_factory):
    return write_blow_up(tmp_path_factory.mktemp("layers") / "run")


def run_of(blocks):
    return Run("run", "run", "run", [segment_with(blocks)])


def family_run(rows, **options):
    return run_of({f"grad_norm/layer{number}": block_with(row, **options) for number, row in enumerate(rows)})


def read(run, reader=None):
    reader = reader or FamilyReader()
    return finish(reader.with_anomalies(finish(reader.overview(run, families_of(run)[0]))))


def reads(run):
    return sum(chunk.reads for block in run.segments[0].scalars.values() for chunk in block.chunks)


@pytest.mark.parametrize(
    ("templates", "expected"),
    [
        (["grad_norm/{}"], ["grad_norm/*"]),
        (["weight_norm/fc{}.weight", "grad_norm/fc{}.weight"], ["grad_norm/*", "weight_norm/*"]),
        (["train/grad_norm/blocks.{}"], ["train/grad_norm/*"]),
        (["layer{}/grad_norm", "layer{}/act_rms"], ["*/grad_norm", "*/act_rms"]),
        (["grad_2.0_norm/net.{}.bias"], ["grad_2.0_norm/*"]),
        (["grad_2.0_norm_net.{}.bias"], ["grad_2.0_norm_*"]),
        (["accuracy/class{}", "eval/task{}", "upgrade/{}"], []),
    ],
)
def test_families_are_found_by_their_names(templates, expected):
    tags = [template.format(number) for template in templates for number in range(5)]
    tags += ["train/loss", "train/lr", "train/grad_norm", "train/weight_decay", "train/epoch"]
    tags += [f"gradients/{name}" for name in ("mean", "std", "min", "max")]
    assert [family.name for family in families_of(run_of(dict.fromkeys(tags, block_with([1]))))] == expected


def test_the_sentence_names_the_first_layer_and_step(blow_up):
    found = read(only_run(blow_up))
    headline, evidence = layers_verdict(found)
    assert headline == "grad_norm/layer7 went wrong first: it spiked to 38.7 at step 200, and later reached 2,086."
    assert "at step 202" in evidence and "The first NaN or infinity is at step 260, in all tags." in evidence
    assert [row.tag[15:] for row in found.rows] == list(map(str, range(12)))
    colours = np.array(
        [cell_colours(peaks, row.usual) for peaks, row in zip(found.whole.peaks, found.rows, strict=True)]
    )
    assert (colours[:, :200] == 1).all() and (colours[:, 260:] == 8).all() and set(colours[7, 200:260]) == {4, 5, 6, 7}


def test_healthy_zero_and_negative_rows_have_no_anomaly():
    noise = np.random.default_rng(0).lognormal(0, 0.2, 2000)
    found = read(family_run([noise, 0 * noise, -noise, noise / np.arange(1, 2001)]))
    assert layers_verdict(found)[0] == "No anomaly in grad_norm/*."
    assert "more than 20 points" in layers_verdict(read(family_run(np.ones((4, 3)))))[1]


def test_an_explosion_is_told_to_its_end_and_opens_on_a_log_axis(app, tmp_path):
    for_layer = [1.0] * 200 + [4.0 * 10**power for power in range(7)]
    rows = [for_layer, *[[1.0] * 207] * 3]
    write_run(tmp_path / "run", {f"grad_norm/layer{number}": list(enumerate(row)) for number, row in enumerate(rows)})
    app.drop(tmp_path / "run")
    app.until(lambda: app.grid.charts)
    alerts, layers = app.panel("alerts"), app.panel("layers")
    app.until(lambda: alerts.watcher.report.alerts)
    assert alerts.watcher.report.alerts[0].remark.endswith("It later reached 4e+06.")
    layers.context.show_panel("layers")
    app.until(layers.open_first.isEnabled)
    assert "spiked to 4 at step 200, and later reached 4" in layers.verdict.headline.text()
    layers.open_first.click()
    assert app.panel("scalars").group.view("grad_norm/layer0").log_y


def test_slow_growth_and_ties():
    slow = np.r_[np.ones(3000), 1.005 ** np.arange(1000)]
    found = read(family_run([np.ones(4000), slow, slow, np.ones(4000)], chunk_size=700))
    assert found.rows[1].anomaly[:2] == (int((slow > 10).argmax()), AnomalyKind.GROWTH)
    assert layers_verdict(found)[0] == "layer1 and layer2 went wrong first, together, at step 3,462."


def test_long_rows_are_drawn_from_summaries_and_a_zoom_shows_single_steps():
    rows = np.ones((4, 400_000))
    rows[2, 123_456] = 50
    run, reader = family_run(rows, chunk_size=1000), FamilyReader()
    found = finish(reader.overview(run, families_of(run)[0]))
    assert reads(run) == 0 and found.whole.peaks[2, found.whole.columns.at(123_456)] == 50
    assert not np.isnan(found.whole.peaks).any()
    columns, peaks = finish(with_detail(found, Limits(123_400, 123_500))).detail
    assert [columns.step_of(column) for column in np.flatnonzero(peaks[2] == 50)] == [123_456] and reads(run) == 4


def test_a_grown_log_costs_only_its_new_part():
    rows = np.random.default_rng(0).lognormal(0, 0.2, (4, 30_000))
    rows[1, 29_500] = 1000
    reader = FamilyReader()
    assert not any(row.anomaly for row in read(family_run(rows[:, :29_000], chunk_size=1000), reader).rows)
    grown = family_run(rows, chunk_size=1000)
    found = read(grown, reader)
    assert found.rows[1].anomaly.step == 29_500 and reads(grown) < 20
    assert np.array_equal(found.whole.peaks, read(grown).whole.peaks)


def test_histograms_feed_the_map(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        for step in range(10):
            for layer in range(4):
                scale = 100 if layer == 2 and step >= 7 else 1
                writer.add_histogram(f"fc{layer}.weight", scale * np.tile([-2.0, 2.0], 20), 10 * step)
    found = read(only_run(tmp_path))
    assert found.family.name == "*.weight (histograms)" and found.rows[0].usual == pytest.approx(2, rel=0.1)
    assert layers_verdict(found)[0] == "fc2.weight went wrong first: it rose above 10 times its usual level at step 70."


def test_plot(blow_up, logs, tmp_path, capsys, application):
    path = tmp_path / "layers.png"
    assert cli.run(["plot", str(blow_up), "--panel", "layers", "--row-order", "anomaly", "-o", str(path)]) == 0
    assert (np.asarray(Image.open(path).convert("RGB")) == (0x6F, 0x2D, 0xBD)).all(axis=2).mean() > 0.03
    assert cli.run(["plot", str(logs), "--panel", "layers", "-o", str(path)]) == 1
    assert cli.run(["plot", str(blow_up), "--panel", "layers", "--tags", "none", "-o", str(path)]) == 1
    errors = capsys.readouterr().err
    assert "found no family of tags" in errors and "the families are: grad_norm/*" in errors


def test_the_panel_sorts_saves_and_opens_a_curve(app, blow_up, logs, tmp_path):
    app.drop(logs)
    assert "layers" not in [dock.kind.name for dock in app.window.docks.available]
    app.drop(blow_up)
    app.window.docks.bring_forward("layers")
    app.until(lambda: (panel := app.panel("layers")) and panel.found and panel.found.has_anomalies)
    panel = app.panel("layers")
    assert "layer7 went wrong first" in panel.verdict.headline.text()
    panel.order.activated.emit(1)
    (chart,) = panel.grid.charts.values()
    app.until(lambda: chart.figure.y.names(1) == "layer7")
    path = tmp_path / "layers.csv"
    app.answer_file_dialog(path)
    panel.panel_actions()[PanelAction.SAVE_DATA]()
    app.until(path.exists)
    assert list(pd.read_csv(path).anomaly_step[6:9]) == [202, 200, 202]
    places = []
    app.workbench.linked.place_requested.connect(lambda *place: places.append(place))
    app.click(chart, app.at(chart, 210.5, 1).toPoint())
    assert [place[1:] for place in places] == [("grad_norm/layer7", 210)]
    assert app.panel("scalars").is_in_view and "grad_norm/layer7" in app.grid.charts


def test_the_panel_follows_a_growing_log_and_a_zoom(app, tmp_path):
    def points(steps):
        values = ((step, layer, 99 if (step, layer) == (5000, 2) else 1) for step in steps for layer in range(4))
        return b"".join(wire.scalar(step, value, f"grad_norm/fc{layer}") for step, layer, value in values)

    path = wire.write(tmp_path / "run", points(range(0, 5000, 50)))
    app.drop(tmp_path / "run")
    app.window.docks.bring_forward("layers")
    app.until(lambda: (panel := app.panel("layers")) and "No anomaly" in panel.verdict.headline.text())
    panel = app.panel("layers")
    wire.append(path, points(range(5000, 6000, 50)))
    app.until(lambda: "fc2 went wrong first: it spiked to 99 at step 5,000" in panel.verdict.headline.text())
    panel.group.set_view(panel.board.timeline, ChartView(x=Limits(4900, 5100)))
    app.until(lambda: panel.found.detail and panel.found.detail.columns.width == 1)
    proposed = app.answer_file_dialog(tmp_path / "map.png")
    panel.save_all()
    app.until((tmp_path / "map.png").exists)
    assert proposed[0].endswith("grad_norm_in_run.png")


def test_an_alert_leads_to_the_layers_of_its_run_and_the_keyboard_opens_a_cell(app, tmp_path):
    for name, first_nan in (("early", 30), ("late", 60)):
        points = (
            wire.scalar(step, np.nan if step >= first_nan + (layer != 2) else 1, f"grad_norm/fc{layer}")
            for step in range(70)
            for layer in range(4)
        )
        wire.write(tmp_path / "logs" / name, b"".join(points))
    app.drop(tmp_path / "logs")
    app.window.docks.bring_forward("alerts")
    alerts = app.panel("alerts")
    app.until(lambda: len(alerts.model.rows) == 2)
    alerts.table.selectRow([alert.run for alert in alerts.model.rows].index("late"))
    assert not alerts.log_button.isVisible()
    app.click(alerts.layers_button)
    panel = app.panel("layers")
    app.until(lambda: "fc2 went wrong first: it became NaN at step 60" in panel.verdict.headline.text())
    app.settle()
    assert panel.is_in_view and panel.run.currentText() == "late"

    app.keys("P", "End", *["Ctrl+Up"] * 4, "Down", "Left", "Return")
    assert (app.window.docks.front, app.grid.maximised, app.workbench.linked.step) == ("scalars", "grad_norm/fc1", 68)

    app.window.close_sources()
    app.until(lambda: not app.workbench.snapshot.sources)
    app.settle()
    assert panel.run.count() == panel.family.count() == 0
