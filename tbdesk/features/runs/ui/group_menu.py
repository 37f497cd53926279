"""The Runs panel's menu for grouping, and its dialog for a pattern."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QListWidget, QMenu, QWidget

from tbdesk.model.groups import BAND_NAMES, Centre
from tbdesk.model.run_configs import differing_keys
from tbdesk.model.text import counted, printable
from tbdesk.runs.grouping import groups_of, has_seeds
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.workspace.runs import Grouping

_MOST_KEYS = _MOST_PREVIEWED = 200


def group_by(context: PanelContext, **rule: Any) -> None:
    """With no rule, ungroups."""
    now = context.selection.grouping
    context.select(lambda selection: selection.set_grouping(Grouping(centre=now.centre, band=now.band, **rule)))


def fill_group_menu(context: PanelContext, parent: QWidget, menu: QMenu) -> None:
    def choice(into: QMenu, text: str, checked: bool, **rule: Any) -> None:
        widgets.add_switch(into, text, checked, lambda _: group_by(context, **rule))

    def restyle(name: str, value: Any, _: bool) -> None:
        context.select(lambda selection: selection.set_grouping(replace(now, **{name: value})))

    now, runs = context.selection.grouping, context.selection.all_runs
    choice(menu, "&No Groups", not now)
    choice(menu, "By All but the &Seed", now.all_but_seed, all_but_seed=True)
    menu.actions()[-1].setEnabled(now.all_but_seed or has_seeds(runs))
    widgets.add_switch(menu, "By Name &Pattern…", bool(now.pattern), lambda _: PatternDialog(context, parent).open())
    keys = menu.addMenu("By &Hyperparameter")
    for key in [*dict.fromkeys([*differing_keys(context.selection.run_configs), *now.keys])][:_MOST_KEYS]:
        toggled = tuple(one for one in now.keys if one != key) if key in now.keys else (*now.keys, key)
        choice(keys, widgets.caption(key), key in now.keys, keys=toggled)
    keys.setEnabled(bool(keys.actions()))
    menu.addSeparator()
    lines, bands = menu.addMenu("&Line"), menu.addMenu("&Band")
    for centre in Centre:
        widgets.add_switch(lines, centre.title(), centre is now.centre, partial(restyle, "centre", centre))
    for band, name in BAND_NAMES.items():
        widgets.add_switch(bands, name.capitalize(), band is now.band, partial(restyle, "band", band))


class PatternDialog(QDialog):
    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Group by Name")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        advice = widgets.label(
            "A regular expression. Runs whose parts in parentheses are the same form a group.", "muted"
        )
        self.pattern, self.preview, self.outcome = QLineEdit(), QListWidget(), widgets.label()
        self.pattern.setAccessibleName("Pattern")
        self.preview.setAccessibleName("Groups")
        self.preview.setProperty("role", "card")
        self.outcome.setWordWrap(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton("Group", QDialogButtonBox.ButtonRole.AcceptRole)
        self.confirm.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(lambda: group_by(context, pattern=self.pattern.text()))
        parts = advice, self.pattern, self.outcome, self.preview, buttons
        self.setLayout(widgets.column(*parts, margins=(16, 16, 16, 16), spacing=10))
        self.pattern.textChanged.connect(self._preview)
        self.pattern.setText(context.selection.grouping.pattern or "^([^/]+)/")
        self.pattern.selectAll()

    def _preview(self, text: str) -> None:
        self.preview.clear()
        self.confirm.setEnabled(False)
        try:
            pattern, runs = re.compile(text), self._context.selection.runs
        except (re.error, OverflowError, RecursionError) as error:
            self.outcome.setText(f"That is no regular expression: {error}.")
            return
        if not (matched := sum(bool(text and pattern.search(run.name)) for run in runs)):
            self.outcome.setText("No run’s name matches.")
            return
        groups, alone = groups_of(runs, Grouping(text)), len(runs) - matched
        self.outcome.setText(counted(len(groups), "group") + f", with {counted(alone, 'run')} left alone" * bool(alone))
        for name, members in groups[:_MOST_PREVIEWED]:
            self.preview.addItem(f"{printable(name)} ({counted(len(members), 'run')})")
        self.confirm.setEnabled(True)
