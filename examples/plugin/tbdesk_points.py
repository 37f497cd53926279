"""A plugin for tbdesk: a reader of `.points` files, and a panel with the range of each scalar."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tbdesk.plugin import Plugin, RunCollector, RunPanel, RunReader

if TYPE_CHECKING:
    from PySide6.QtWidgets import QTreeWidget

    from tbdesk import Logs


def recognises(name: str, head: bytes) -> bool:
    return name.lower().endswith(".points")


def read(data: bytes, collector: RunCollector) -> None:
    """A line is either `set NAME VALUE` or `at STEP TAG VALUE`."""
    for number, line in enumerate(data.decode("utf-8-sig", "replace").splitlines(keepends=True), start=1):
        if not line.endswith(("\n", "\r")):
            collector.add_problem("it has no line break, so it may be only half written", line=number)
            return
        try:
            match line.split():
                case ["set", name, value]:
                    collector.add_hparams({name: float(value)})
                case ["at", step, tag, value]:
                    collector.add_scalar(tag, float(value), int(step))
                case [_, *_]:
                    collector.add_problem("it is neither `set NAME VALUE` nor `at STEP TAG VALUE`", line=number)
        except ValueError as error:
            collector.add_problem(str(error), line=number)


def make_table() -> QTreeWidget:
    # Qt is imported here, so that the commands can use the reader without it.
    from PySide6.QtWidgets import QTreeWidget

    table = QTreeWidget()
    table.setRootIsDecorated(False)
    table.setHeaderLabels(["Run", "Tag", "Lowest", "Highest"])
    table.header().setDefaultSectionSize(180)
    table.setAccessibleName("Ranges")
    return table


def update_table(table: QTreeWidget, logs: Logs) -> None:
    from PySide6.QtWidgets import QTreeWidgetItem

    ranges = logs.scalars().groupby(["run", "tag"], observed=True)["value"].agg(["min", "max"])
    table.clear()
    for run, tag, lowest, highest in ranges.reset_index().itertuples(index=False):
        QTreeWidgetItem(table, [run, tag, f"{lowest:.4g}", f"{highest:.4g}"])


PLUGIN = Plugin(
    interface_version=1,
    reader=RunReader(recognises=recognises, read=read),
    panel=RunPanel(title="Ranges", make=make_table, update=update_table),
)
