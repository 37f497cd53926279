"""The menu that splits the runs into facets, for the Runs panel and the Scalars panel."""

from collections import Counter
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.model.patterns import SafePattern
from tbdesk.model.run_configs import differing_keys
from tbdesk.model.text import counted, printable
from tbdesk.runs.facets import FacetError, check_facets, facets_of, in_order
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.pattern_dialog import PatternDialog, PatternPreview, PatternWords
from tbdesk.workspace.runs import Faceting

_MAX_LISTED_KEYS = 200
_WORDS = PatternWords(
    "Facets by Name",
    "Enter a regular expression. Runs share a chart if the part in parentheses is the same in their names.",
    "Facets",
    "Split",
)


def split_by(context: PanelContext, faceting: Faceting) -> None:
    context.select(lambda selection: selection.set_grouping(replace(selection.grouping, facets=faceting)))


def offered_keys(context: PanelContext) -> list[str]:
    selection = context.selection
    return [*dict.fromkeys([*selection.grouping.facets.keys, *differing_keys(selection.run_configs)])][
        :_MAX_LISTED_KEYS
    ]


def fill_facet_menu(context: PanelContext, parent: QWidget, menu: QMenu) -> None:
    def add_choice(into: QMenu, text: str, faceting: Faceting, is_chosen: bool) -> None:
        widgets.add_switch(into, text, is_chosen, lambda _: split_by(context, faceting))

    current = context.selection.grouping.facets
    add_choice(menu, "&No Facets", Faceting(), not current)
    widgets.add_switch(menu, "By Name &Pattern…", bool(current.pattern), lambda _: ask_for_pattern(context, parent))
    hparams = menu.addMenu("By &Hyperparameter")
    for key in offered_keys(context):
        others = tuple(other for other in current.keys if other != key)
        toggled = others if key in current.keys else (*others, key)
        add_choice(hparams, widgets.caption(key), Faceting(toggled), key in current.keys)
    hparams.setEnabled(bool(hparams.actions()))


def ask_for_pattern(context: PanelContext, parent: QWidget) -> None:
    current = context.selection.grouping.facets.pattern
    preview = partial(_preview, context)
    PatternDialog(parent, _WORDS, current, preview, lambda text: split_by(context, Faceting(pattern=text))).open()


def _preview(context: PanelContext, text: str) -> PatternPreview:
    runs, configs = context.selection.listed, context.selection.run_configs
    faceting = Faceting(pattern=SafePattern(text).pattern)
    if not faceting:
        return PatternPreview("", [])
    facets = facets_of(runs, faceting, configs)
    try:
        check_facets(runs, faceting, facets, configs)
    except FacetError as error:
        return PatternPreview(printable(error.sentence), [])
    counts = Counter(facets.values())
    return PatternPreview(counted(len(counts), "facet"), [(facet.title, counts[facet]) for facet in in_order(counts)])
