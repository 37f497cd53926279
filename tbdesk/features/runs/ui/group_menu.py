"""The Runs panel's menu for grouping, and its dialog for a pattern."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QListWidget, QMenu, QWidget

from tbdesk.model.groups import BAND_NAMES, Centre
from tbdesk.model.patterns import PatternError, SafePattern, SlowPatternError
from tbdesk.model.run_configs import differing_keys
from tbdesk.model.text import counted, printable
from tbdesk.runs.grouping import groups_of
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.workspace.runs import Grouping

_MAX_LISTED_KEYS = 200
_MAX_PREVIEWED_GROUPS = 200


def group_by(context: PanelContext, **rule: Any) -> None:
    """Groups the runs by `rule`, which holds fields of `Grouping`. With no rule, removes the grouping."""
    current = context.selection.grouping
    context.select(lambda selection: selection.set_grouping(Grouping(centre=current.centre, band=current.band, **rule)))


def fill_group_menu(context: PanelContext, parent: QWidget, may_have_seeds: bool, menu: QMenu) -> None:
    def add_choice(into: QMenu, text: str, checked: bool, **rule: Any) -> None:
        widgets.add_switch(into, text, checked, lambda _: group_by(context, **rule))

    def restyle(name: str, value: Any, _: bool) -> None:
        context.select(lambda selection: selection.set_grouping(replace(current, **{name: value})))

    current = context.selection.grouping
    add_choice(menu, "&No Groups", not current)
    add_choice(menu, "By All Except the &Seed", current.all_but_seed, all_but_seed=True)
    menu.actions()[-1].setEnabled(current.all_but_seed or may_have_seeds)
    widgets.add_switch(
        menu, "By Name &Pattern…", bool(current.pattern), lambda _: PatternDialog(context, parent).open()
    )
    if "group" in context.selection.catalog.facts:
        add_choice(menu, "By Logged &Group", current.keys == ("group",), keys=("group",))
    hparams = menu.addMenu("By &Hyperparameter")
    for key in [*dict.fromkeys([*differing_keys(context.selection.run_configs), *current.keys])][:_MAX_LISTED_KEYS]:
        others = tuple(other for other in current.keys if other != key)
        toggled = others if key in current.keys else (*others, key)
        add_choice(hparams, widgets.caption(key), key in current.keys, keys=toggled)
    hparams.setEnabled(bool(hparams.actions()))
    menu.addSeparator()
    lines, bands = menu.addMenu("&Line"), menu.addMenu("&Band")
    for centre in Centre:
        widgets.add_switch(lines, centre.title(), centre is current.centre, partial(restyle, "centre", centre))
    for band, name in BAND_NAMES.items():
        widgets.add_switch(bands, name.capitalize(), band is current.band, partial(restyle, "band", band))


class PatternDialog(QDialog):
    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Group by Name")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        hint = widgets.label(
            "Enter a regular expression. Runs are grouped by the text that its parentheses capture.", "muted"
        )
        self.pattern = QLineEdit()
        self.preview = QListWidget()
        self.outcome = widgets.label()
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
        parts = hint, self.pattern, self.outcome, self.preview, buttons
        self.setLayout(widgets.column(*parts, margins=(16, 16, 16, 16), spacing=10))
        self.pattern.textChanged.connect(self._show_preview)
        self.pattern.setText(context.selection.grouping.pattern or "^([^/]+)/")
        self.pattern.selectAll()

    def _show_preview(self, text: str) -> None:
        self.preview.clear()
        self.confirm.setEnabled(False)
        try:
            self._show_groups(text)
        except SlowPatternError:
            self.outcome.setText("This regular expression was refused, as it takes too long to match.")
        except PatternError as error:
            self.outcome.setText(f"This is not a valid regular expression: {error.__cause__}.")

    def _show_groups(self, text: str) -> None:
        pattern = SafePattern(text)
        runs = self._context.selection.runs
        matched = sum(1 for run in runs if pattern.search(run.name)) if text else 0
        if not matched:
            self.outcome.setText("No run name matches the pattern.")
            return
        groups = groups_of(runs, Grouping(text))
        summary = counted(len(groups), "group")
        if matched < len(runs):
            summary += f"; {counted(len(runs) - matched, 'run does', 'runs do')} not match"
        self.outcome.setText(summary)
        for name, members in groups[:_MAX_PREVIEWED_GROUPS]:
            self.preview.addItem(f"{printable(name)} ({counted(len(members), 'run')})")
        self.confirm.setEnabled(True)
