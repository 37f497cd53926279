"""Works the real window and prints what that cost, as JSON: `interaction SCENARIO PATH`."""

import json
import os
import statistics
import sys
import tempfile
import time
from functools import partial
from operator import methodcaller
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from tbdesk.app.application import start
from tbdesk.app.window import MainWindow
from tbdesk.charts.clipping import Box
from tbdesk.features.jobs.options import Colouring, JobField, Period
from tbdesk.features.sweeps.figures import PARALLEL
from tbdesk.model.groups import Band, Centre
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.workspace.charts import ChartView, Limits
from tbdesk.workspace.runs import Grouping
from tests.support import wire


def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


class PaintCounter(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


class Scenarios:
    def __init__(self, path):
        self.path, self.window = path, MainWindow()
        self.workbench = self.window.workbench
        self.window.show()
        wait(1.5)

    @property
    def scalars(self):
        return self.window.docks.panel("scalars")

    def is_idle(self):
        return self.scalars and not self.workbench.snapshot.loading and self.scalars.group.scheduler.idle

    def is_settled(self):
        runners = (*self.workbench.findChildren(LatestTaskRunner), *self.side_runners())
        return self.workbench.gui_steps.idle and all(runner.idle for runner in runners)

    def side_runners(self):
        runs = self.window.docks.panel("runs")
        return runs.findChildren(LatestTaskRunner, options=Qt.FindChildOption.FindDirectChildrenOnly) if runs else []

    def measure(self, actions, done=None):
        """The longest gap between ticks of a 1 ms timer, and the median time until all is drawn; both in ms."""
        gaps, answers, last = [0], [], time.perf_counter()
        loop, heartbeat = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)

        def beat():
            nonlocal last
            gaps.append(time.perf_counter() - last)
            last = time.perf_counter()
            if (done or self.is_idle)() and self.is_settled():
                loop.quit()

        heartbeat.timeout.connect(beat)
        heartbeat.start()
        for action in actions:
            begun = time.perf_counter()
            action()
            loop.exec()
            loop.exec()  # Once more, for the repaint.
            answers.append(time.perf_counter() - begun)
        heartbeat.stop()
        return 1000 * max(gaps), 1000 * statistics.median(answers)

    def load(self):
        return self.measure([partial(self.window.open, [self.path])])

    def smoothing(self):
        return self.measure(partial(self.scalars.controls.slider.setValue, value) for value in (18, 22, 27, 12))

    def growing(self):
        """One run of many grows. The time until it is drawn includes the wait for the next poll."""
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "sweep").symlink_to(self.path)
            file = wire.write(Path(folder) / "live", wire.scalars(range(2), "group000/metric0", since=2 * wire.START))
            self.path = folder
            self.load()
            wait(3)
            stalls = []
            for step in range(2, 6):
                before = self.points()
                grow = partial(wire.append, file, wire.scalar(step, 1, "group000/metric0", 2 * wire.START + step))
                stalls.append(self.measure([grow], lambda before=before: self.points() > before and self.is_idle()))
            return {"one run growing": (max(stall for stall, _ in stalls), statistics.median(ms for _, ms in stalls))}

    def hovering(self):
        chart = next(iter(self.scalars.grid.charts.values()))
        return self.measure(
            partial(QTest.mouseMove, chart.viewport(), QPoint(60 + 9 * n, 90 + 6 * n)) for n in range(25)
        )

    def long(self):
        return {"loading": self.load(), "smoothing": self.smoothing(), "hovering": self.hovering()}

    def wide(self):
        results = {"loading": self.load()}
        bar, box = self.scalars.grid.verticalScrollBar(), self.scalars.controls.filter
        results["scrolling"] = self.measure(partial(bar.setValue, 96 * n) for n in range(100))
        results["jumping"] = self.measure(partial(bar.setValue, bar.maximum() * n // 30) for n in range(30))
        results["filtering"] = self.measure(partial(box.setText, text) for text in ("g", "gr", "group1", "metric3", ""))
        return results

    def sweep(self):
        results = {"loading": self.load()}
        runs = self.window.docks.panel("runs")

        def ticking():
            click = partial(QTest.mouseClick, runs.table.viewport(), Qt.MouseButton.LeftButton)
            return self.measure(partial(click, pos=QPoint(18, runs.table.rowViewportPosition(n) + 9)) for n in range(6))

        results["ticking, 50 shown"] = ticking()
        results["showing all 1,000"] = self.measure([runs.notice.button.click])
        results["ticking, 1,000 shown"] = ticking()
        results["hovering, 1,000 shown"] = self.hovering()
        return results

    def grouping(self):
        self.load()
        runs = self.window.docks.panel("runs")
        results = {"by seed, 50 groups shown": self.measure([runs.suggestions.seeds.click])}
        results["all 200 groups"] = self.measure([runs.notice.button.click])
        results["hovering over them"] = self.hovering()
        for name, grouping in (
            ("1,000 runs as one", Grouping("config")),
            ("their median and quartiles", Grouping("config", centre=Centre.MEDIAN, band=Band.QUARTILES)),
        ):
            results[name] = self.measure([partial(self.workbench.select, methodcaller("set_grouping", grouping))])
        return results

    def table(self):
        results = {"loading": self.load()}
        runs = self.window.docks.panel("runs")
        click, metrics = runs.table.horizontalHeader().sectionClicked.emit, ()
        for statistic in Statistic:
            metrics += (Metric(f"group000/metric{len(metrics)}", statistic, 2**21 + 250_000),)
            add = partial(runs.menus.change, metrics=metrics, sort=str(metrics[-1]))
            results[f"sorting by a new {statistic}()"] = self.measure([add])
        results["sorting again"] = self.measure(partial(click, column) for column in (0, 0, 1, 1, 2, 6))
        condition = "min(group001/metric1) < 0.3 and group001/metric2 > 0.5"
        typing = (
            partial(runs.filter.setText, text[:end])
            for text in ("config_01", condition)
            for end in range(len(text) + 1)
        )
        results["typing filters"] = self.measure(typing)
        results["keeping the best 10"] = self.measure(
            [runs.filter.clear, partial(runs.menus.change, sort=str(metrics[0]), best=10)]
        )
        results["undoing"] = self.measure([partial(self.workbench.views.go, -1)])
        if panel := self.window.docks.panel("hyperparameters"):
            runs.filter.clear()
            runs.menus.change(best=0)
            done = partial(self.has_drawn, "hyperparameters")
            results["opening Hyperparameters"] = self.measure(
                [partial(self.window.docks.bring_forward, "hyperparameters")], done
            )
            results["brushing"] = self.measure(
                [partial(panel.group.brushed.emit, PARALLEL, Box(-1, 0.5, 0.5, 1))] * 2, done
            )
        return results

    def zoom(self):
        """Both charts are the same size and show the same ranges, from all of the curve down to half."""
        import pyqtgraph

        self.load()
        self.smoothing()
        results = {"peak_mb": megabytes("VmHWM")}
        grid, tag = self.scalars.grid, self.scalars.grid.keys[0]
        grid.maximise(tag)
        chart, series = grid.charts[tag], self.workbench.selection.runs[0].segments[0].scalars[tag]
        ranges = [(12_500 * n, 1_000_000 - 12_500 * n) for n in range(1, 21)]

        paints = PaintCounter()

        def frame(change, widget, is_ready):
            widget.installEventFilter(paints)
            begun, painted = time.perf_counter(), paints.count
            change()
            application.processEvents()
            while not is_ready():
                application.processEvents()
            application.processEvents()
            assert paints.count > painted
            return 1000 * (time.perf_counter() - begun)

        peer = pyqtgraph.PlotWidget()
        peer.plot(series.steps, series.values)
        peer.resize(chart.size())
        for name, weight in (("smoothed", 0.6), ("raw", 0)):
            self.scalars.controls.change(smoothing=weight)
            wait(0.5)
            views = [partial(self.scalars.group.set_view, tag, ChartView(Limits(*limits))) for limits in ranges]
            results[name] = statistics.median(frame(view, chart.viewport(), self.is_idle) for view in views * 3)
        peer.show()
        wait(1)
        views = [partial(peer.setXRange, *limits, padding=0) for limits in ranges]
        results["pyqtgraph"] = statistics.median(frame(view, peer.viewport(), lambda: True) for view in views * 3)
        return results

    def trace(self):
        def is_idle(name="trace"):
            return self.has_drawn(name) and self.window.docks.panel("trace").tables.latest.idle

        results = {"loading": self.measure([partial(self.window.open, [self.path])], is_idle)}
        panel = self.window.docks.panel("trace")
        length, chart, frames = panel.state.trace.length / 1e6, panel.grid.charts["Timeline"], []
        views = [ChartView(Limits(length / 3 - length / 3 / 4**n, length / 3 + length / 4**n / 2)) for n in range(12)]
        for view in views:
            times = []
            for shift in range(7):
                panel.group.set_view("Timeline", ChartView(Limits(view.x.low * (1 - 1e-9 * shift), view.x.high)))
                begun = time.perf_counter()
                while not panel.group.scheduler.idle:
                    application.processEvents()
                chart.viewport().repaint()
                times.append(1000 * (time.perf_counter() - begun))
                self.measure([lambda: None], is_idle)
            frames.append(statistics.median(times))
        results["zooming"] = self.measure((partial(panel.group.set_view, "Timeline", one) for one in views), is_idle)
        results["searching"] = self.measure(
            (partial(panel.search.box.setText, one) for one in ("a", "at", "conv")), is_idle
        )
        results["going to a span"] = self.measure([panel.search.box.returnPressed.emit] * 5, is_idle)
        results["scrolling"] = self.measure([partial(panel.grid.verticalScrollBar().setValue, 9999)], is_idle)
        for name in ("device-queue", "cpu"):
            results[name] = self.measure([partial(self.window.docks.bring_forward, name)], partial(is_idle, name))
        return results | {"frame": max(frames), "mb": megabytes("VmHWM")}

    def ranks(self):
        done = partial(self.has_drawn, "ranks")
        results = {"loading": self.measure([partial(self.window.open, [self.path])], done), **self.panning("ranks")}
        panel = self.window.docks.panel("ranks")
        results["heat maps"] = self.measure((partial(panel.measure.activated.emit, n) for n in range(6)), done)
        panel.state.choose(overlaid=frozenset(["device-queue", "cpu"]))
        for name in ("device-queue", "cpu"):
            opening = [partial(self.window.docks.bring_forward, name)]
            results[f"overlay in {name}"] = self.measure(opening, partial(self.has_drawn, name))
        return results | {"mb": megabytes("VmHWM")}

    def profile(self):
        is_idle = self.has_drawn

        def open_on_device_queue():
            self.window.open([self.path])
            self.window.docks.expect_new_data("device-queue")

        results = {"loading": self.measure([open_on_device_queue], partial(is_idle, "device-queue"))}
        for name in ("device-queue", "cpu", "pipeline"):
            done, axis = partial(is_idle, name), self.window.docks.panel(name).group.axis
            if name != "device-queue":
                results[f"opening {name}"] = self.measure([partial(self.window.docks.bring_forward, name)], done)
            zooms = [partial(axis.set_limits, Limits(1000 * n, 86_400 - 1000 * n)) for n in range(1, 21)]
            results[f"zooming {name}"] = self.measure(zooms, done)
            if name == "cpu":
                results["stacking"] = self.measure(
                    [partial(self.window.docks.panel(name).state.change, stacked=True)], done
                )
                results["zooming stacked"] = self.measure(zooms, done)
        return results

    def has_drawn(self, name):
        panel = self.window.docks.panel(name)
        is_ready = panel and not self.workbench.snapshot.loading and panel.grid.charts and panel.group.scheduler.idle
        return is_ready and all(one.idle for one in panel.findChildren(LatestTaskRunner))

    def panning(self, name):
        """A drag across the first chart, zoomed in by a tenth and then to a thousandth."""
        done, chart = partial(self.has_drawn, name), next(iter(self.window.docks.panel(name).grid.charts.values()))
        results = {}
        for what, factor in (("panning it all", 1.1), ("panning a thousandth", 1000)):
            self.measure([partial(chart.zoom, factor)], done)
            QTest.mousePress(chart.viewport(), Qt.MouseButton.MiddleButton, pos=QPoint(300, 150))
            results[what] = self.measure(
                (partial(QTest.mouseMove, chart.viewport(), QPoint(300 + 3 * n, 150)) for n in range(1, 21)), done
            )
            QTest.mouseRelease(chart.viewport(), Qt.MouseButton.MiddleButton, pos=QPoint(360, 150))
        chart.fit()
        return results

    def memory(self):
        loading = self.measure([partial(self.window.open, [self.path])], partial(self.has_drawn, "memory"))
        return {"loading": loading, **self.panning("memory")}

    def jobs(self):
        done = partial(self.has_drawn, "jobs")
        results = {"loading": self.measure([partial(self.window.open, [self.path])], done), **self.panning("jobs")}
        panel = self.window.docks.panel("jobs")
        results["colouring by user"] = self.measure([partial(panel.state.change, colouring=Colouring.USER)], done)
        results["panning in colour"] = self.panning("jobs")["panning it all"]
        results["sorting"] = self.measure([partial(panel.state.change, order=JobField.JCT)], done)
        bar = panel.listing.table.verticalScrollBar()
        results["scrolling the table"] = self.measure((partial(bar.setValue, 30_000 * n) for n in range(30)), done)
        results["filtering"] = self.measure([partial(panel.toolbar.filter.setText, "failed")], done)
        results["filtering by a condition"] = self.measure([partial(panel.toolbar.filter.setText, "gpus >= 4")], done)
        usage = partial(panel.state.change, filter="", shows_usage=True, usage_by="user", period=Period.DAY)
        results["usage by user and day"] = self.measure([usage], done)
        return results

    def debug(self):
        done, before = partial(self.has_drawn, "debugger"), megabytes("VmRSS")
        results = {"loading": self.measure([partial(self.window.open, [self.path])], done), **self.panning("debugger")}
        panel = self.window.docks.panel("debugger")
        bar = panel.table.verticalScrollBar()
        results["scrolling the table"] = self.measure((partial(bar.setValue, 3 * n) for n in range(100)), done)
        results["jumping in it"] = self.measure((partial(bar.setValue, 30_000 * n) for n in range(30)), done)
        results["next bad tensor"] = self.measure([panel.next.click] * 20, done)
        results["going to the origin"] = self.measure([panel.origin.click], done)
        results["filtering"] = self.measure(
            (partial(panel.filter.text.setText, text) for text in ("b", "block_7", "")), done
        )
        return results | {"bytes": (megabytes("VmHWM") - before) * 1e6}

    def is_showing(self, name):
        panel = self.window.docks.panel(name)
        is_drawn = panel and (not hasattr(panel, "group") or (panel.grid.charts and panel.group.scheduler.idle))
        return is_drawn and panel.controller.cards.by_title and panel.controller.fetcher.is_up_to_date

    def media(self):
        done, results = partial(self.is_showing, "images"), {"loading": self.load()}
        self.measure([lambda: None], lambda: self.window.docks.panel("images"))
        results["opening Images"] = self.measure([partial(self.window.docks.bring_forward, "images")], done)
        slider = self.window.docks.panel("images").controller.steps.slider
        moves = [partial(slider.setValue, place) for place in range(slider.maximum() + 1)]
        results[f"showing each of {len(moves):,} steps"] = self.measure(moves, done)
        results["dragging back without waiting"] = self.measure(moves[::-1], lambda: True)
        return results | {"peak_mb": megabytes("VmHWM")}

    def graph(self):
        def done():
            panel = self.window.docks.panel("graphs")
            return panel and panel.explorer.drawing and panel.explorer.task.idle and panel.explorer.group.scheduler.idle

        results = {"opening": self.measure([partial(self.window.open, [self.path])], done)}
        explorer = self.window.docks.panel("graphs").explorer
        assert len(explorer.drawing.graph.nodes) == 20_000
        actions = {
            "searching": [partial(explorer.search.setText, text) for text in ("m", "mat", "")],
            "selecting": [partial(explorer.select, name) for name in ("net", "net/b7", "net/b7/n9")],
            "tracing the inputs": [explorer.toggle_tracing] * 2,
            "opening every scope": [partial(explorer.open_all, True)],
            "zooming and panning": [partial(explorer.chart.zoom, 2)] * 5 + [partial(explorer.chart.pan, 40, 0)] * 5,
            "closing every scope": [partial(explorer.open_all, False)],
        }
        return results | {name: self.measure(steps, done) for name, steps in actions.items()}

    def follow(self):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "sweep").symlink_to(self.path)
            quiet = [wire.write(Path(folder) / f"quiet{n}", wire.scalar(0)) for n in range(6)]
            self.path = folder
            self.load()
            wait(5)
            used, memory = time.process_time(), megabytes("VmRSS")
            wait(60)
            results = {"cpu": (time.process_time() - used) / 60 * 100, "growth_mb": megabytes("VmRSS") - memory}
            changes = [partial(wire.append, path, wire.scalar(1)) for path in quiet]
            changes += [partial(wire.write, Path(folder) / f"new{n}", wire.scalar(0)) for n in range(6)]
            delays = []
            for index, change in enumerate(changes):
                wait(0.13 * index)
                before = self.points()
                delays.append(self.measure([change], lambda before=before: self.points() > before)[1] / 1000)
            results |= {"latency": max(delays), "open_mb": megabytes("VmRSS")}
            self.window.close_sources()
            wait(3)
            results["closed_mb"] = megabytes("VmRSS")
            self.measure([partial(self.window.open, [folder])], self.points)
            assert self.workbench.snapshot.loading
            begun = time.perf_counter()
            self.window.close()
            return results | {"quit_ms": 1000 * (time.perf_counter() - begun)}

    def points(self):
        return self.workbench.selection.catalog.points


if __name__ == "__main__":
    os.environ["XDG_CONFIG_HOME"] = tempfile.mkdtemp()  # Or one scenario's view would come back in the next.
    application = start()
    print(json.dumps(getattr(Scenarios(sys.argv[2]), sys.argv[1])()), flush=True)
    os._exit(0)
