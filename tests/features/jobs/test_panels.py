import json

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QApplication

import tbdesk as api
from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import position_text
from tbdesk.demo.scheduling import write_schedules
from tbdesk.features.jobs.ui.dialogs import CapacityDialog
from tbdesk.ui.smoothing_chooser import SmoothingChooser
from tests.support import wire
from tests.support.clusters import cluster_jobs, sacct_text
from tests.support.jobs import JOB_DATA, TABLE, written
from tests.support.places import DATA


@pytest.fixture
def jobs(app, tmp_path):
    write_schedules(tmp_path / "policies")
    app.drop(tmp_path / "policies")
    app.until(lambda: app.panel("throughput") and app.panel("jobs").charts)
    assert app.window.active_panel() is app.panel("jobs")
    return app.panel("jobs")


def pick(app, box, text):
    index = box.findText(text)
    box.setCurrentIndex(index)
    box.activated.emit(index)
    app.settle()


def test_a_job_is_selected_everywhere(app, jobs):
    timeline = jobs.grid.charts["Timeline: pack"]
    app.hover(timeline, app.at(timeline, 100, 4))
    assert jobs.grid.readout.table[0][0] == "googlenet_100.salus.400iter.3"
    app.click(timeline, app.at(timeline, 100, 4).toPoint())
    assert (jobs.listing.model.schedule.policy.name, jobs.listing.table.currentIndex().row()) == ("pack", 3)
    app.window.docks.bring_forward("throughput")
    app.settle()
    assert (app.panel("throughput").job.currentText(), app.panel("throughput").group.selected) == (
        "3 googlenet_100",
        "job 3",
    )
    app.keys("Esc")
    assert jobs.group.selected is None


def test_the_table_sorts_the_timeline_and_zooms_it(app, jobs):
    table = jobs.listing.table
    for _ in range(2):
        app.click(table.horizontalHeader().viewport(), QPoint(table.columnViewportPosition(1) + 20, 9))
    assert jobs.state.options.order == "queuing"
    assert jobs.grid.charts["Timeline: fifo"].figure.y.names(10) == "0 resnet50_25"
    app.click(table.viewport(), QPoint(20, table.rowViewportPosition(9) + 5))
    assert jobs.group.selected == "job 0"
    app.keys("Up", "Return")
    assert jobs.group.selected == "job 1"
    assert len({chart.frame.x[:2] for chart in jobs.grid.charts.values()}) == 1
    assert jobs.group.view("Jobs waiting").x.is_set and not jobs.group.view("CDF of JCT").x.is_set


def test_controls(app, jobs, tmp_path):
    app.choose_below(jobs.toolbar.more.menu(), "Baseline", "srtf")
    assert [row[5] for row in jobs.summary.rows[1:]] == ["2.69×", "1.13×", "1.00×"]
    app.choose_below(jobs.toolbar.more.menu(), "Colour By", "Model")
    assert len(jobs.grid.charts["Timeline: fifo"].figure.swatches) == 5
    app.choose(jobs.toolbar.policies.menu(), "pack")
    jobs.toolbar.filter.setText("vgg")
    app.settle()
    path = tmp_path / "jobs.csv"
    app.answer_file_dialog(path)
    app.keys("Ctrl+E")
    app.until(path.exists)
    assert pd.read_csv(path).groupby("policy")["No"].agg(list).to_dict() == {"fifo": [1, 5, 9], "srtf": [1, 5, 9]}
    path = tmp_path / "jobs.png"
    app.answer_file_dialog(path)
    app.click(jobs.save)
    app.until(path.exists)


def test_the_policies_speeds_are_on_one_scale(app, jobs):
    app.window.docks.bring_forward("throughput")
    app.settle()
    charts = [chart for title, chart in app.panel("throughput").grid.charts.items() if title.startswith("Speed")]
    peaks = [max(layer.y_range(None)[1] for layer in chart.figure.layers) for chart in charts]
    assert len(set(peaks)) > 1 and len({chart.frame.y[:2] for chart in charts}) == 1
    app.drag(charts[0], app.at(charts[0], 1, 1), app.at(charts[0], charts[0].frame.x.high / 3, 1))
    assert charts[1].view.is_zoomed and len({chart.frame.y[:2] for chart in charts}) == 1


def test_a_growing_log_is_followed(app, tmp_path):
    path = written(tmp_path, TABLE)
    app.drop(path)
    app.until(lambda: app.panel("jobs").listing.model.size == 5)
    wire.append(path, b"6,<b>x</b>,1,PENDING,2024-03-01 09:09:00,,\n")
    app.until(lambda: app.panel("jobs").listing.model.size == 6)
    assert app.panel("jobs").grid.charts["Timeline: jobs.csv"].frame.x.high > 540


def test_only_a_table_opened_by_itself_is_asked_about_and_only_once(start, tmp_path):
    path = written(tmp_path, TABLE.replace("submit_time", "arrived").replace("2024-03-01", "01/03/2024"))
    app = start()
    app.drop(tmp_path)
    assert app.window.questions.dialog is None
    app.drop(path)
    dialog = app.window.questions.dialog
    assert not dialog.read.isEnabled()
    pick(app, dialog.boxes["submit"], "arrived")
    app.click(dialog.read)
    app.until(lambda: app.window.questions.dialog)
    dialog = app.window.questions.dialog
    assert not dialog.read.isEnabled() and "is 2024-01-03 09:00:00" in dialog.orders[False].text()
    dialog.orders[True].click()
    app.click(dialog.read)
    app.until(lambda: app.panel("jobs") and app.panel("jobs").listing.model.size == 5)
    app.window.close()
    app = start()
    app.drop(path)
    app.until(lambda: app.panel("jobs").listing.model.size == 5)
    assert app.window.questions.dialog is None


def test_gpus_join_the_utilization_panel(app):
    app.drop(JOB_DATA / "gpu")
    panel = app.panel("cpu")
    assert app.window.active_panel() is panel and not panel.verdict.isVisible()
    assert list(panel.charts) == ["GPU load (%)", "GPU memory", "GPU power (W)"]
    (smoothing,) = [box for box in panel.findChildren(SmoothingChooser) if box.isVisible()]
    smoothing.activated.emit(3)
    app.settle()
    assert panel.grid.charts["GPU load (%)"].figure.captions[0].startswith("Smoothing 0.9;")
    app.drop(DATA / "minddata/even")
    app.until(lambda: app.panel("pipeline"))
    app.window.docks.bring_forward("cpu")
    app.settle()
    assert {"GPU memory", "Process memory"} < panel.charts.keys() and panel.verdict.isVisible()


def test_memory_comes_to_the_front(app):
    app.drop(JOB_DATA / "memory")
    (chart,) = app.window.active_panel().grid.charts.values()
    app.hover(chart, app.at(chart, 2, 3e9))
    assert app.panel("memory").grid.readout.table[1] == ["Peak 3.18 GiB", "3.18016 GiB"]


@pytest.fixture
def cluster(app, tmp_path):
    app.drop(written(tmp_path, sacct_text(cluster_jobs(300, 70)), "sacct.txt"))
    app.until(lambda: app.panel("jobs").listing.model.size == 300)
    return app.panel("jobs")


def answer(dialog_type, *texts):
    def fill():
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, dialog_type)
        for box, text in zip(dialog.boxes, texts, strict=True):
            box.setText(text)
        dialog.accept()

    QTimer.singleShot(0, fill)


def test_a_clusters_schedule_has_dates_columns_and_a_capacity(app, cluster):
    timeline = cluster.grid.charts["Timeline: sacct.txt"]
    assert timeline.figure.x.unit is Unit.DURATION  # Released workspaces have their zoom in this unit.
    assert {"Account", "QOS", "Timelimit"} < {title for title, _ in cluster.listing.model.headers}
    app.choose_below(cluster.toolbar.more.menu(), "Colour By", "Partition")
    assert [label for label, _ in timeline.figure.swatches] == ["Queued", "a100", "cpu", "debug", "h100"]
    app.choose(cluster.toolbar.dates.button.menu(), "February 2024")
    assert cluster.toolbar.dates.button.text() == "2024-02-01 to 2024-02-29" and cluster.listing.model.size < 150
    assert position_text(timeline.frame.x.low, Unit.DATE) == "2024-02-01 00:00:00"
    answer(CapacityDialog, "1,024", "")
    app.choose(cluster.toolbar.more.menu(), "Capacity")
    assert cluster.grid.charts["GPUs in use"].figure.layers[-1].label == "Capacity 1,024"
    app.choose(cluster.toolbar.dates.button.menu(), "Dates on the Time Axis")
    assert cluster.grid.charts["GPUs in use"].figure.x.unit is Unit.DURATION
    app.click(cluster.toolbar.usage)
    assert "GPU-hours by account, per day" in cluster.grid.charts and cluster.grid.verticalScrollBar().value() == 0


def test_usage_has_bars_and_tables_with_the_numbers_of_python(app, cluster, tmp_path):
    app.click(cluster.toolbar.usage)
    pick(app, cluster.toolbar.field, "By QOS")
    pick(app, cluster.toolbar.period, "Per month")
    expected = api.load(tmp_path / "sacct.txt").usage("qos", per="month")
    bars = cluster.grid.charts["GPU-hours by QOS, per month"]
    app.hover(bars, app.at(bars, pd.Timestamp("2024-01-15").timestamp(), 1))
    assert cluster.grid.readout.table[0][0] == "2024-01"
    assert ["normal", f"{expected['gpu_hours'][0]:,.1f}"] in cluster.grid.readout.table
    model = cluster.usage_listing.model
    assert [model.index(0, column).data() for column in range(3)] == ["normal", "2024-01", str(expected["jobs"][0])]
    app.answer_file_dialog(tmp_path / "usage.csv")
    app.keys("Ctrl+E")
    app.until((tmp_path / "usage.csv").exists)
    assert pd.read_csv(tmp_path / "usage.csv")["gpu_hours"].tolist() == pytest.approx(expected["gpu_hours"].tolist())
    pick(app, cluster.usage_listing.chooser, "Waits by partition and job size")
    assert [title for title, _ in model.headers][:2] == ["Partition", "Size"]
    cluster.toolbar.filter.setText("nobody")
    app.until(lambda: cluster.board.empty_message == "No job matches the filter.")
    app.click(cluster.toolbar.schedule)
    assert cluster.usage is None


def test_a_workspace_keeps_its_usage_when_it_replaces_other_logs(app, jobs, tmp_path):
    log = written(tmp_path, sacct_text(cluster_jobs(50, 70)), "sacct.txt")
    options = {"shows_usage": True, "usage_by": "qos", "period": "day", "since": "2024-02-01", "gpu_capacity": 8}
    view = {"version": 1, "sources": [str(log)], "view": {"jobs": options}}
    app.window.open([str(written(tmp_path, json.dumps(view), "cluster.tbdesk"))])
    app.until(lambda: app.panel("jobs") and "GPU-hours by QOS, per day" in app.panel("jobs").charts)
    assert "from 2024-02-01" in app.panel("jobs").verdict.headline.text()
    assert "of the capacity" in app.panel("jobs").verdict.headline.text()


def test_a_clusters_log_opens_on_who_waited_longest(app, cluster):
    jobs = cluster_jobs(300, 70)
    job = jobs.loc[(jobs["start"] - jobs["submit"]).idxmax()]
    headline = f"Job {job['id']} (user {job['user']}, account {job['account']}) waited longest: "
    assert cluster.verdict.headline.text().startswith(headline)
    app.click(cluster.toolbar.longest_waits)
    model = cluster.listing.model
    assert [model.index(0, column).data() for column in (0, 2, 3)] == [str(job["id"]), job["user"], job["account"]]
    cluster.toolbar.filter.setText(f"user != {job['user']}")
    app.until(lambda: not cluster.verdict.headline.text().startswith(headline))


def test_the_longest_waits_are_zoomed_to_and_a_repeated_id_is_explained(app, tmp_path):
    lines = [f"{min(number, 30)},0,{number},100" for number in range(1, 41)]
    app.drop(written(tmp_path, "\n".join(["job_id,submit_time,start_time,end_time", *lines, ""])))
    app.until(lambda: app.panel("jobs").charts)
    panel = app.panel("jobs")
    (title,) = panel.shown.timelines
    app.click(panel.toolbar.longest_waits)
    app.settle()
    chart = panel.grid.charts[title]
    assert (chart.frame.y.low, chart.frame.y.high) == (0.5, 12.5)
    assert chart.figure.notes == ("11 jobs share the id 30, as in a job array",)
    assert panel.summary.rows[0][2] == "Completion time\n(JCT), mean"
    app.click(panel.toolbar.longest_waits)
    assert not panel.group.view(title).y.is_set


def test_a_job_that_still_waits_is_named_if_it_has_waited_longer(app, tmp_path):
    lines = ["job_id,user,submit_time,start_time,end_time", "1,ann,0,60,7200", "2,bo,10,20,30", "3,cy,0,,"]
    app.drop(written(tmp_path, "\n".join(lines) + "\n"))
    app.until(lambda: app.panel("jobs").charts)
    verdict = app.panel("jobs").verdict
    assert verdict.headline.text() == "Job 1 (user ann) waited longest: 60 s"
    assert verdict.evidence.text().endswith("Job 3 (user cy) is still waiting when the log ends, after 2 h.")


def test_a_clusters_log_is_not_compared_with_an_experiment(app, jobs, tmp_path):
    app.drop(written(tmp_path, sacct_text(cluster_jobs(50, 7)), "sacct.txt"))
    app.until(lambda: jobs.usage)
    assert jobs.usage.policy.name == "sacct.txt" and "waited longest" in jobs.verdict.evidence.text()
    app.click(jobs.toolbar.schedule)
    assert [schedule.policy.name for schedule in jobs.shown.schedules] == [
        f"policies/{name}" for name in ("fifo", "pack", "srtf")
    ]


def test_a_file_with_a_problem_does_not_hide_the_jobs(app, tmp_path):
    written(tmp_path, "JobID|JobName|Partition|Account|AllocCPUS|State|ExitCode\n1|a|b|c|1|FAILED|0:0\n", "a.txt")
    written(tmp_path, sacct_text(cluster_jobs(50, 7)), "sacct.txt")
    app.drop(tmp_path)
    app.until(lambda: app.panel("jobs") and app.panel("problems"))
    assert app.window.active_panel() is app.panel("jobs")
