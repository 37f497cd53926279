"""The menu of one chart."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from PySide6.QtWidgets import QBoxLayout, QCheckBox, QDialog, QMenu

from tbdesk.charts.figure import Unit
from tbdesk.formats.printed.extras import printed_files
from tbdesk.ui import widgets
from tbdesk.ui.charts.annotation_dialogs import ReferencesDialog
from tbdesk.ui.charts.chart import Chart
from tbdesk.ui.charts.dialogs import LabelsDialog, LimitsDialog
from tbdesk.ui.charts.exports import Exports
from tbdesk.ui.keys import with_key_names
from tbdesk.workspace.charts import SWITCHES


def fill_chart_menu(
    chart: Chart,
    exports: Exports,
    all_keys: list[str],
    section_keys: Sequence[str],
    toggle_maximised: Callable[[], None],
    add_panel_entries: Callable[[str, QMenu], None],
    menu: QMenu,
) -> None:
    # The widget may be showing another chart by the time that an entry is chosen.
    key, figure, frame, group = chart.key, chart.figure, chart.frame, chart.group
    if key is None or figure is None or frame is None:
        menu.addAction("Still drawing…").setEnabled(False)
        return

    def switch(name: str, on: Any) -> None:
        group.set_view(key, replace(group.view(key), **{name: on}))

    def ask(kind: type[LimitsDialog | LabelsDialog | ReferencesDialog], text: str, *shared_fields: str) -> None:
        """`text` names the fields of the view that the user may copy to the other charts of the section."""
        dialog = kind(chart.window(), figure, frame, group.view(key))
        for_all = QCheckBox(f"&Use these {text} in all {len(section_keys):,} charts of the section", dialog)
        for_all.setVisible(len(section_keys) > 1)
        layout = cast(QBoxLayout, dialog.layout())
        layout.insertWidget(layout.count() - 1, for_all)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            group.context.end_undo_step()
            group.set_view(key, dialog.view)
            shared = {name: getattr(dialog.view, name) for name in shared_fields}
            for other in section_keys if for_all.isChecked() else ():
                group.set_view(other, replace(group.view(other), **shared))
        dialog.deleteLater()

    def show_line(run_key: str, step: int) -> None:
        group.context.linked.set_step(step)
        group.context.linked.line_requested.emit(run_key)

    point = chart.menu_point if figure.sets_step else None
    if point and any(run.key == point[0] and printed_files(run) for run in group.context.selection.runs):
        menu.addAction("Show Line in Lo&g", partial(show_line, *point))
        menu.addSeparator()
    menu.addAction("&Fit Everything\tF", partial(group.fit, key))
    maximised = not chart.back_button.isHidden()
    menu.addAction("&Back to All Charts\tEsc" if maximised else "Fill the &Panel\tEnter", toggle_maximised)
    menu.addAction("Point with the &Keyboard\tP", chart.key_pointer.show)
    menu.addSeparator()
    states = {"log_x": figure.x.log, "log_y": figure.y.log, "clip_outliers": figure.clip_outliers}
    has_switches = not (figure.y.names or figure.y.ticks is not None or figure.scene or group.is_linear)
    for name, text in SWITCHES.items():
        if has_switches and (name != "log_x" or figure.x.unit not in (Unit.CLOCK, Unit.DATE)):
            widgets.add_switch(menu, text, states[name], partial(switch, name))
    if not (figure.is_brushed or figure.scene):
        menu.addAction("Axis &Limits…", partial(ask, LimitsDialog, "limits", "x", "y", "typed"))
    if not figure.scene:
        menu.addAction("&Title and Axis Labels…", partial(ask, LabelsDialog, "axis labels", "x_label", "y_label"))
    if not figure.scene and (figure.x.takes_references or figure.y.takes_references):
        menu.addAction("Reference L&ines…", partial(ask, ReferencesDialog, "lines", "references"))
    menu.addSeparator()
    add_panel_entries(key, menu)
    menu.addSeparator()
    menu.addAction(with_key_names("&Save Picture…\tCtrl+S"), partial(exports.save, [key]))
    menu.addAction("Save Picture &with Options…", partial(exports.save_with_options, [key], all_keys))
    menu.addAction(with_key_names("&Copy Picture\tCtrl+C"), partial(exports.copy, [key]))
    menu.addAction("Export &Data…", partial(exports.save_data, [key]))
