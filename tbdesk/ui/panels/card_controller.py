"""The parts that every panel of logged media has: its cards, its step bar, and the loading of their content."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from tbdesk.charts.cards import MediaCards, cards_of
from tbdesk.expressions.filtering import matcher, refusal
from tbdesk.model.media_kinds import MediaKind
from tbdesk.ui.media_fetcher import MediaFetcher
from tbdesk.ui.panels.panel import Panel
from tbdesk.ui.panels.refused_filter import no_match_message
from tbdesk.ui.panels.tag_filter import tag_filter
from tbdesk.ui.step_bar import StepBar


class CardController(QObject):
    changed = Signal()

    def __init__(self, panel: Panel, kind: MediaKind, is_ready: Callable[[], bool]) -> None:
        super().__init__(panel)
        self._panel, self._context = panel, panel.context
        self.kind = kind
        self.cards = MediaCards([], {})
        self.fetcher = MediaFetcher(self)
        self.filter = tag_filter(self._context)
        self.steps = StepBar(self._context, is_ready)
        self.empty_message = ""
        self._card_inputs: object = None
        for signal in (self._context.data_changed, self._context.selection_changed, self._context.linked.tags_changed):
            signal.connect(self.refresh)

    def all_cards(self) -> MediaCards:
        return cards_of(self._context.selection.drawn, self.kind.kinds, lambda _: True, self.kind.overlaid)

    def refresh(self) -> None:
        """Updates the cards. A panel that is out of view releases all its cards and loaded data."""
        context, kind = self._context, self.kind
        drawn = context.selection.drawn if self._panel.is_in_view else []
        shown = [entry for entry in drawn if kind.is_in([entry.run])]
        inputs = shown, context.linked.tags, refusal(context.linked.tags), bool(drawn)
        if inputs == self._card_inputs:
            return
        self._card_inputs = inputs
        self.cards = cards_of(shown, kind.kinds, matcher(context.linked.tags), kind.overlaid)
        self.empty_message = no_cards_message(kind, context.linked.tags, bool(drawn), bool(shown))
        self.steps.show_steps(self.cards.steps())
        if not self.cards.by_title:
            self.fetcher.keep_only(())
        self.changed.emit()


def no_cards_message(kind: MediaKind, tags: str, has_runs: bool, has_data: bool) -> str:
    """Says why a panel is empty. `has_data` tells whether any of the runs that are shown has this kind of data."""
    if not has_runs:
        return "No run is shown. Tick some in the Runs panel."
    if has_data:
        return no_match_message(tags, f"No tag with {kind.noun} matches the filter.")
    return f"The runs that are shown have no {kind.noun}."
