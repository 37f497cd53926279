"""What the Runs panel offers to do with the runs: group their seeds, split them by task, or join them."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from tbdesk.features.runs.ui.group_menu import group_by
from tbdesk.model.launches import continuations
from tbdesk.model.run import Run
from tbdesk.model.text import printable
from tbdesk.runs.catalog import RunCatalog
from tbdesk.runs.facets import usable_keys
from tbdesk.runs.grouping import has_seeds
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.facet_menu import split_by
from tbdesk.ui.panels.panel import PaletteEntry
from tbdesk.ui.runs_task import MAX_RUNS_ON_GUI_THREAD, RunsTaskRunner
from tbdesk.workspace.runs import Faceting

_TASK_KEY = re.compile(r"(.*[./])?(env|environment|task|game|dataset)([._]?(id|name))?", re.IGNORECASE)
_MAX_CHAINS_IN_TOOLTIP = 12


class OfferRow(QWidget):
    """A sentence, and a link that acts on it."""

    def __init__(self, act: Callable[[], object]) -> None:
        super().__init__()
        self.label = widgets.label(role="muted")
        self.label.setMinimumWidth(40)
        self.label.setWordWrap(True)
        self.button = widgets.button("", act, "link")
        row = widgets.row(self.label, self.button, margins=(12, 0, 8, 2))
        row.setStretchFactor(self.label, 1)
        self.setLayout(row)
        self.hide()

    def offer(self, is_offered: bool, sentence: str, action: str) -> None:
        self.label.setText(sentence)
        self.button.setText(action)
        self.setVisible(is_offered)


class RunSuggestions(QObject):
    """The panel lays out `seeds`, `facets` and `joining`, which show themselves when they apply."""

    def __init__(self, context: PanelContext, parent: QWidget, join: Callable[[list[list[Run]]], None]) -> None:
        super().__init__(parent)
        self._context = context
        self._has_seeds = False
        self._task_key = ""
        self._chains: list[list[Run]] = []
        self._searched_outline: object = None
        """The catalog's outline at the last search."""
        self._chains_runner, self._seeds_runner = RunsTaskRunner(self), RunsTaskRunner(self)
        group_seeds = partial(group_by, context, all_but_seed=True)
        self.seeds = widgets.button("Group seeds", group_seeds, "link", "Draw each set of seeds as one line")
        self.seeds.hide()
        self.facets = OfferRow(lambda: split_by(context, Faceting((self._task_key,))))
        self.facets.button.setToolTip("Draw a grid with a chart for each value. Group › Facets has more choices.")
        self.joining = OfferRow(lambda: join(self._chains))

    @property
    def may_have_seeds(self) -> bool:
        return self._has_seeds or self._context.snapshot.loading or not self._seeds_runner.idle

    def palette_entries(self) -> list[PaletteEntry]:
        entries = [] if self.seeds.isHidden() else [PaletteEntry("Group Seeds", "", self.seeds.click)]
        if self._chains:
            entries.append(PaletteEntry("Join as One Run", "", self.joining.button.click))
        return entries

    def search(self) -> None:
        catalog = self._context.selection.catalog
        count = len(catalog.runs)
        if catalog.snapshot.loading:
            self._chains_runner.cancel()
            self._offer_joining([])
            return
        is_new = catalog.outline is not self._searched_outline
        self._searched_outline = catalog.outline
        if is_new:
            self._seeds_runner.run_for(count, partial(_seeds_and_task, catalog), self._take_seeds_and_task)
        # More points can end a chain, but seldom begin one. Among many runs, that is not worth a search each time.
        if is_new or self._chains or count <= MAX_RUNS_ON_GUI_THREAD:
            self._chains_runner.run_for(count, partial(continuations, catalog.runs), self._offer_joining)

    def follow_grouping(self) -> None:
        """Facets are the step after groups, so only one of the two is offered at a time."""
        grouping, key = self._context.selection.grouping, self._task_key
        self.seeds.setVisible(self._has_seeds and not grouping)
        needs_facets = bool(key and grouping and not grouping.facets)
        self.facets.offer(needs_facets, f"The runs differ in {printable(key[-30:])}.", "Split the charts")

    def _take_seeds_and_task(self, found: tuple[bool, str]) -> None:
        self._has_seeds, self._task_key = found
        self.follow_grouping()

    def _offer_joining(self, chains: list[list[Run]]) -> None:
        self._chains = chains
        sentence = f"{sum(map(len, chains)):,} runs seem to continue one another."
        self.joining.offer(
            bool(chains), sentence, f"Join as {len(chains):,} runs" if len(chains) > 1 else "Join as one run"
        )
        lines = [" + ".join(run.label for run in chain) for chain in chains[:_MAX_CHAINS_IN_TOOLTIP]]
        self.joining.button.setToolTip(widgets.tooltip("\n".join(lines)))


def _seeds_and_task(catalog: RunCatalog) -> tuple[bool, str]:
    """Returns whether some runs differ only in their seed, and the hyperparameter that names their task, if any."""
    has_task_key = any(map(_TASK_KEY.fullmatch, catalog.hparam_keys))
    keys = usable_keys(catalog.runs, catalog.configs) if has_task_key else []
    return has_seeds(catalog.all_runs, catalog.configs), next(filter(_TASK_KEY.fullmatch, keys), "")
