"""The Layers panel."""

import re
import threading
from functools import partial
from typing import BinaryIO

from PySide6.QtCore import QTimer

from tbdesk.charts.board import Board
from tbdesk.features.layers.figures import layers_board
from tbdesk.features.layers.options import LayersOptions, RowOrder
from tbdesk.features.layers.reading import FamilyMap, FamilyReader, with_detail
from tbdesk.features.layers.wording import in_order_of_anomaly, layers_verdict
from tbdesk.model.pacing import paced
from tbdesk.model.pausing import Pausable, finish_unless
from tbdesk.model.run import Run
from tbdesk.runs.families import TagFamily, chosen_family, chosen_run, families_of
from tbdesk.runs.selection import ShownRun
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.verdict import VerdictBox
from tbdesk.workspace.charts import Limits

_ORDERS = {RowOrder.NAME: "Sort by name", RowOrder.ANOMALY: "Sort by first anomaly"}


class LayersPanel(BoardPanel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "layers")
        self.found: FamilyMap | None = None
        self._runs: list[Run] = []
        self._families: tuple[TagFamily, ...] = ()
        self._wanted: tuple[Run, TagFamily] | None = None
        self._asked_for: tuple[Run, TagFamily] | None = None
        """What `found` is made from, or is being made from."""
        self._detail_limits = Limits()
        self._reader = FamilyReader()
        self._stop = threading.Event()
        self._lister, self._runner = LatestTaskRunner(self), LatestTaskRunner(self)
        self._runner.finished.connect(self._continue)
        self.verdict = VerdictBox()
        change = context.options.change
        self.family = widgets.chooser(
            "Tags to show as rows", lambda index: change(family=self._families[index].name), 16
        )
        self.run = widgets.chooser("Run", lambda index: change(run=self._runs[index].name), 14)
        self.order = widgets.chooser("Order of the rows", lambda index: change(order=list(_ORDERS)[index]))
        for chooser in (self.family, self.run):
            chooser.setMinimumWidth(90)
        self.open_first = widgets.button(
            "Open First Anomaly", self._open_first, tip="Open the chart of the tag that went wrong first"
        )
        bar = widgets.row(self.family, self.run, self.order, self.open_first, None, self.save)
        top = widgets.column(bar, self.verdict, margins=(12, 10, 12, 2), spacing=9)
        layout = widgets.column(top, self.grid, margins=(0, 1, 0, 0))
        layout.setStretchFactor(self.grid, 1)
        self.setLayout(layout)
        self.group.is_linear = True
        self.group.clicked.connect(self._open_clicked)
        self._zoom_timer = QTimer(self, singleShot=True, interval=100)
        self._zoom_timer.timeout.connect(self._continue)
        self.group.view_changed.connect(lambda _: self._zoom_timer.start())
        for signal in (context.data_changed, context.selection_changed, context.options.changed):
            signal.connect(self.refresh)
        context.linked.place_requested.connect(self._follow_place)
        self._drawn_for: tuple[object, ...] = ()
        self._forget("")

    def refresh(self) -> None:
        if self.is_in_view:
            self._lister.run(partial(_with_families, self.context.selection.shown), self._choose, supersedes=False)
            return
        self._lister.cancel()
        self._offer_nothing()
        if self.found is None or not self.found.has_anomalies:
            self._forget("")

    def data_writer(self, keys: list[str]) -> DataWriter:
        found = self.found

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.layers.frames import layers_frame
            from tbdesk.tables.frames import write_frame

            if found:
                write_frame(layers_frame(found), suffix, file)

        return write

    def _choose(self, families: dict[Run, tuple[TagFamily, ...]]) -> None:
        options: LayersOptions = self.context.options.get()
        self._runs = list(families)
        for chooser in (self.family, self.run, self.order):
            chooser.setEnabled(bool(families))
        widgets.offer(self.order, list(_ORDERS.values()), list(_ORDERS).index(options.order))
        if not families:
            self._offer_nothing()
            self._forget("None of the shown runs has a tag for each layer, such as grad_norm/*. Tick others in Runs.")
            return
        run = chosen_run(self._runs, options.run)
        self._families = families[run]
        family = chosen_family(self._families, options.family)
        widgets.offer(self.run, list(map(self.context.selection.label, self._runs)), self._runs.index(run))
        widgets.offer(self.family, [one.name for one in self._families], self._families.index(family))
        if self._wanted is None or (self._wanted[0].key, self._wanted[1].name) != (run.key, family.name):
            self._forget(f"Reading {family.name}…")
        self._wanted = run, family
        self._draw()
        self._continue()

    def _offer_nothing(self) -> None:
        self._runs, self._families = [], ()
        for chooser in (self.run, self.family):
            widgets.offer(chooser, [], -1)

    def _follow_place(self, run_key: str, tag: str) -> None:
        """After an alert has been opened, this panel shows the same run."""
        run = self.context.selection.catalog.by_key.get(run_key)
        if run is None or not (families := families_of(run)):
            return
        shown = self._wanted[1].name if self._wanted else self.context.options.get().family
        names = [family.name for family in families if tag in family.tags]
        self.context.options.change(run=run.name, family=names[0] if names and shown not in names else shown)

    def _forget(self, message: str) -> None:
        self._stop.set()
        self._runner.cancel()
        self._stop, self._reader = threading.Event(), FamilyReader()
        self.found = self._wanted = self._asked_for = None
        self._drawn_for = ()
        self._is_searched = False  # With this, a search that fails is not started again and again.
        self.verdict.hide()
        self.open_first.setEnabled(False)
        self.show_board(Board(empty_message=message))

    def _continue(self) -> None:
        """Starts the next piece of work: the map, a zoom's detail, the anomalies, or all three for new data."""
        if not (self._runner.idle and self.is_in_view and self._wanted):
            return
        found, limits = self.found, self.group.view(self.board.timeline).x
        if self._asked_for is None:
            self._asked_for, self._detail_limits = self._wanted, Limits()
            work = self._reader.overview(*self._wanted)
        elif found is None:
            return
        elif limits != self._detail_limits:
            self._detail_limits = limits
            work = with_detail(found, limits)
        elif self._asked_for != self._wanted:
            self._asked_for = self._wanted
            work = _updated(self._reader, *self._wanted, limits)
        elif not (found.has_anomalies or self._is_searched):
            self._is_searched = True
            work = self._reader.with_anomalies(found)
        else:
            return
        self._runner.run(partial(finish_unless, self._stop, work), self._show)

    def _show(self, found: FamilyMap | None) -> None:
        self.found = found
        if found:
            self.verdict.say(*layers_verdict(found))
            self.verdict.setVisible(bool(found.rows))
            self.open_first.setEnabled(any(row.anomaly for row in found.rows))
            self._drawn_for = ()
            self._draw()

    def _draw(self) -> None:
        if self.found and self._wanted:
            looks = self.context.selection.label(self._wanted[0]), self.context.options.get().order
            if looks != self._drawn_for:
                self._drawn_for = looks
                self.show_board(layers_board(self.found, *looks))

    def _open_clicked(self, title: str, tag: str | None) -> None:
        step = self.group.cursor(title)
        if tag is not None and step is not None:
            self._open(tag, int(step))

    def _open_first(self) -> None:
        for tag, anomaly in in_order_of_anomaly(self.found)[:1] if self.found else ():
            self._open(tag, anomaly.step)

    def _open(self, tag: str, step: int) -> None:
        if self._wanted is None:
            return
        run, family = self._wanted
        linked = self.context.linked
        if family.is_histograms:
            linked.filter_tags(f"^{re.escape(tag)}$")
            linked.set_step(step)
            self.context.show_panel("histograms")
        else:
            linked.place_requested.emit(run.key, tag, step)


def _with_families(shown: list[ShownRun]) -> dict[Run, tuple[TagFamily, ...]]:
    return {entry.run: families for entry in paced(shown) if (families := families_of(entry.run))}


def _updated(reader: FamilyReader, run: Run, family: TagFamily, limits: Limits) -> Pausable[FamilyMap]:
    found = yield from reader.overview(run, family)
    found = yield from reader.with_anomalies(found)
    return (yield from with_detail(found, limits))
