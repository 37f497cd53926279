"""The Runs panel's menu for grouping, and its dialog for a pattern."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.model.groups import BAND_NAMES, CENTRE_NAMES
from tbdesk.model.patterns import SafePattern
from tbdesk.model.run_configs import differing_keys
from tbdesk.model.text import counted
from tbdesk.runs.grouping import groups_of
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.facet_menu import fill_facet_menu
from tbdesk.ui.pattern_dialog import PatternDialog, PatternPreview, PatternWords
from tbdesk.workspace.runs import Grouping

_MAX_LISTED_KEYS = 200
_WORDS = PatternWords(
    "Group by Name",
    "Enter a regular expression. Runs are grouped by the text that its parentheses capture.",
    "Groups",
    "Group",
)


def group_by(context: PanelContext, **rule: Any) -> None:
    """Groups the runs by `rule`, which holds fields of `Grouping`. With no rule, removes the grouping."""
    ungrouped = replace(context.selection.grouping, pattern="", keys=(), all_but_seed=False)
    context.select(lambda selection: selection.set_grouping(replace(ungrouped, **rule)))


def fill_group_menu(context: PanelContext, parent: QWidget, may_have_seeds: bool, menu: QMenu) -> None:
    def add_choice(into: QMenu, text: str, checked: bool, **rule: Any) -> None:
        widgets.add_switch(into, text, checked, lambda _: group_by(context, **rule))

    def restyle(_: bool, **changes: Any) -> None:
        context.select(lambda selection: selection.set_grouping(replace(current, **changes)))

    current = context.selection.grouping
    add_choice(menu, "&No Groups", not current)
    add_choice(menu, "By All Except the &Seed", current.all_but_seed, all_but_seed=True)
    menu.actions()[-1].setEnabled(current.all_but_seed or may_have_seeds)
    widgets.add_switch(menu, "By Name &Pattern…", bool(current.pattern), lambda _: ask_for_pattern(context, parent))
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
    for centre, name in CENTRE_NAMES.items():
        band = current.with_centre(centre).band
        widgets.add_switch(lines, name.title(), centre is current.centre, partial(restyle, centre=centre, band=band))
    lines.addSeparator()
    is_ended = current.ends_at_shortest
    widgets.add_switch(
        lines, "&End Where the First Run Ends", is_ended, partial(restyle, ends_at_shortest=not is_ended)
    )
    for band, name in BAND_NAMES.items():
        widgets.add_switch(bands, name.capitalize(), band is current.band, partial(restyle, band=band))
    menu.addSeparator()
    fill_facet_menu(context, parent, menu.addMenu("F&acets"))  # F is the shortcut that fits a chart.


def ask_for_pattern(context: PanelContext, parent: QWidget) -> None:
    current = context.selection.grouping.pattern
    preview = partial(_preview, context)
    PatternDialog(parent, _WORDS, current, preview, lambda text: group_by(context, pattern=text)).open()


def _preview(context: PanelContext, text: str) -> PatternPreview:
    pattern = SafePattern(text)
    runs = context.selection.runs
    matched = sum(1 for run in runs if pattern.search(run.name)) if text else 0
    if not matched:
        return PatternPreview("No run name matches the pattern.", [])
    groups = groups_of(runs, Grouping(text))
    summary = counted(len(groups), "group")
    if matched < len(runs):
        summary += f"; {counted(len(runs) - matched, 'run does', 'runs do')} not match"
    return PatternPreview(summary, [(name, len(members)) for name, members in groups])
