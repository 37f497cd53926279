"""The run table's menus, for its rows and for its columns."""

import os
from functools import partial
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtWidgets import QApplication, QColorDialog, QInputDialog, QMenu, QWidget

from tbdesk.charts import palette
from tbdesk.features.runs.differences import MAX_COMPARED_RUNS
from tbdesk.features.runs.ui.compare_dialog import CompareRunsDialog
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.run import Run
from tbdesk.model.text import counted, encodable
from tbdesk.runs.goals import Goal, goal_of
from tbdesk.runs.results import likely_result
from tbdesk.runs.selection import RunSelection
from tbdesk.runs.table import DIFFERENCE, NAME, POINTS, RunColumn, columns_of, table_text
from tbdesk.storage.output import replacing
from tbdesk.storage.volumes import is_on_disk
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import choose_file, write_in_background
from tbdesk.ui.context import PanelContext
from tbdesk.ui.load_rules_dialog import LoadRulesDialog
from tbdesk.ui.metric_chooser import MetricChooser


class RunMenus:
    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        self._context = context
        self._parent = parent
        self._selection = context.selection

    def mark(self, field: str, runs: list[Run], value: str | bool) -> None:
        self._context.select(lambda selection: selection.mark(field, [run.key for run in runs], value))

    def change(self, **changes: Any) -> None:
        self._context.select(lambda selection: selection.change_table(**changes))

    def hide(self, runs: list[Run]) -> None:
        self._context.end_undo_step()
        self.mark("hidden", runs, True)
        self._context.notify(f"{counted(len(runs), 'run')} hidden. Use Edit › Undo to reverse this.")

    def join(self, chains: list[list[Run]]) -> None:
        rules = self._context.load_rules
        for runs in chains:
            rules = rules.with_joined(tuple(key for run in runs for key in run.members))
        self._context.end_undo_step()
        self._context.set_load_rules(rules)

    def _split(self, runs: list[Run]) -> None:
        rules = self._context.load_rules.without_joined(tuple(key for run in runs for key in run.members))
        if rules == self._context.load_rules:  # A pattern joined these runs, so the user must edit it.
            LoadRulesDialog(self._context, self._parent).open()
        self._context.set_load_rules(rules)

    def ask_text(self, field: str, runs: list[Run]) -> None:
        title = "Alias" if field == "aliases" else "Note"
        current = getattr(self._selection, field).get(runs[0].key, "")
        text, accepted = QInputDialog.getText(
            self._parent, title, f"{title} (leave empty for none):", text=encodable(current)
        )
        if accepted:
            self.mark(field, runs, text.strip())

    def set_baseline(self, runs: list[Run]) -> None:
        def mark(selection: RunSelection) -> None:
            selection.set_baseline(run.key for run in runs)
            if runs and not selection.table.metrics and (tag := likely_result(selection)):
                selection.change_table(metrics=(Metric(tag),))  # Otherwise the table would show no difference.

        self._context.end_undo_step()
        self._context.select(mark)

    def compare(self, runs: list[Run]) -> None:
        """A single run is compared with the baseline."""
        if len(runs) == 1:
            runs = [*self._selection.baseline_runs, *runs]
        runs = list({run.key: run for run in runs}.values())
        if 2 <= len(runs) <= MAX_COMPARED_RUNS:
            CompareRunsDialog(self._context, runs, self._parent).show()
        else:
            self._context.notify(f"Choose from 2 to {MAX_COMPARED_RUNS} runs to compare.")

    def add_column(self) -> None:
        MetricDialog(self._context, self._parent).open()

    def copy(self, runs: list[Run]) -> None:
        QApplication.clipboard().setText(encodable(table_text(columns_of(self._selection), runs, "\t")))

    def save(self) -> None:
        def write() -> None:
            with replacing(path) as file:
                file.write(encodable(text).encode())

        text = table_text(columns_of(self._selection), self._selection.listed, ",")
        if path := choose_file(self._parent, "Save Table", "", "runs", {"CSV table (*.csv)": ".csv"}):
            write_in_background(self._parent, self._context, path, write)

    def fill_for_rows(self, runs: list[Run], menu: QMenu) -> None:
        menu.addAction("Al&ias…\tF2", partial(self.ask_text, "aliases", runs))
        if self._selection.grouping:
            menu.addAction("Na&me the Group…", partial(self._ask_group_name, runs[0].key))
        menu.addAction("Colou&r…", partial(self._ask_colour, runs))
        if any(run.key in self._selection.colours for run in runs):
            menu.addAction("Automatic Colour", partial(self.mark, "colours", runs, ""))
        menu.addAction("No&te…", partial(self.ask_text, "notes", runs))
        if all(self._selection.is_baseline(run.key) for run in runs):
            menu.addAction("Clear the Baseline", partial(self.set_baseline, []))
        else:
            text = "Set the Group as the Baseline" if self._selection.grouping else "Set as the Baseline"
            menu.addAction(text, partial(self.set_baseline, runs))
        if len(runs) > 1 or (self._selection.baseline and not self._selection.is_baseline(runs[0].key)):
            menu.addAction("C&ompare…" if len(runs) > 1 else "C&ompare with the Baseline…", partial(self.compare, runs))
        menu.addAction("Hide from the Ta&ble\tDel", partial(self.hide, runs))
        if len(runs) > 1:
            menu.addAction("&Join as One Run", partial(self.join, [runs]))
        if any(len(run.members) > 1 for run in runs):
            menu.addAction("S&plit into the Original Runs", partial(self._split, runs))
        menu.addSeparator()
        menu.addAction("&Copy Name", partial(QApplication.clipboard().setText, "\n".join(run.name for run in runs)))
        menu.addAction("Copy Ro&ws", partial(self.copy, runs))
        if runs[0].segments and is_on_disk(runs[0].segments[0].path):
            # Open the folder and never a file, since opening a file could run it.
            folder = QUrl.fromLocalFile(os.path.join(os.path.dirname(runs[0].segments[0].path), ""))
            menu.addAction("Reveal in the Fil&e Manager", partial(QDesktopServices.openUrl, folder))

    def remove_column(self, column: RunColumn) -> None:
        table = self._selection.table
        others = tuple(metric for metric in table.metrics if metric != column.metric)
        unsorted = {"sort": "", "best": 0} if table.sort.removeprefix(DIFFERENCE) == column.id else {}
        self.change(metrics=others, **unsorted)

    def fill_for_table(self, column: RunColumn | None, menu: QMenu) -> None:
        def keep_best(count: int, _: bool) -> None:
            self._keep_best(count)

        table = self._selection.table
        hidden = [run for run in self._selection.runs if run.key in self._selection.hidden]
        menu.addAction("&Add a Scalar Column…", self.add_column)
        if column and column.metric:
            menu.addAction("&Remove This Column", partial(self.remove_column, column))
        widgets.add_switch(
            menu, "&Differences Only", table.differences_only, lambda on: self.change(differences_only=on)
        )
        best = menu.addMenu("Keep the &Best Groups" if self._selection.grouping else "Keep the &Best")
        if table.sort in ("", NAME, POINTS) and not table.best:
            best.addAction("First Choose a Scalar to Rank By…", self.add_column)
        else:
            for count in sorted({0, 1, 3, 5, 10, 20, table.best}):
                widgets.add_switch(best, str(count or "All"), count == table.best, partial(keep_best, count))
            best.addAction("Other…", self._ask_best)
        menu.addAction(
            "Com&pare the Shown Runs…", partial(self.compare, [shown.run for shown in self._selection.shown])
        )
        if self._selection.baseline:
            menu.addAction("Clear the Baseline", partial(self.set_baseline, []))
        if hidden:
            menu.addAction(f"&Unhide {counted(len(hidden), 'Run')}", partial(self.mark, "hidden", hidden, False))
        menu.addSeparator()
        menu.addAction("R&eassign Colours", partial(self._context.select, RunSelection.recolour))
        menu.addAction("&Widen or Narrow the Table", self._context.toggle_wide_side)
        menu.addAction("&Copy Table", partial(self.copy, self._selection.listed))
        menu.addAction("&Save as CSV…", self.save)

    def _ask_group_name(self, key: str) -> None:
        current = encodable(self._selection.group_of(key))
        text, accepted = QInputDialog.getText(
            self._parent, "Name the Group", "Name (leave empty for the default):", text=current
        )
        if accepted:
            self._context.select(
                lambda selection: selection.mark("group_aliases", selection.with_groups([key]), text.strip())
            )

    def _ask_best(self) -> None:
        count, accepted = QInputDialog.getInt(
            self._parent, "Keep the Best", "Number to keep:", self._selection.table.best or 5, 1
        )
        if accepted:
            self._keep_best(count)

    def _keep_best(self, count: int) -> None:
        def keep(selection: RunSelection) -> None:
            selection.change_table(best=count)
            if count:  # The few lines that remain out of many could otherwise share a colour.
                selection.recolour()

        self._context.select(keep)

    def _ask_colour(self, runs: list[Run]) -> None:
        current = QColor(palette.colour(self._selection.slot(runs[0].key), self._context.theme.dark))
        keys = self._selection.with_groups(run.key for run in runs)
        colour = QColorDialog.getColor(current, self._parent, "Colour")
        if colour.isValid():
            self._context.select(lambda selection: selection.mark("colours", keys, colour.name()))


class MetricDialog(MetricChooser):
    """Adds a column for a statistic of a scalar, and sorts the table by it."""

    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(context.selection, parent, "Add a Column", "Add", partial(_add_column, context))


def _add_column(context: PanelContext, metric: Metric) -> None:
    metrics = tuple(dict.fromkeys((metric, *context.selection.table.metrics)))
    is_high_best = metric.statistic is not Statistic.MIN and goal_of(metric, {}) is Goal.HIGH
    order = {"sort": str(metric), "descending": metric.statistic is Statistic.MAX or is_high_best}
    context.select(lambda selection: selection.change_table(metrics=metrics, **order))
