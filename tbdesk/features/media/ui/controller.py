"""The parts that every media panel has: its cards, its step bar, and the loading of their content."""

from collections.abc import Callable
from typing import BinaryIO

from PySide6.QtCore import QObject, Signal

from tbdesk.charts.cards import MediaCards, cards_of
from tbdesk.expressions.filtering import matcher, refusal
from tbdesk.features.media.availability import MEDIA
from tbdesk.features.media.ui.content.fetcher import MediaFetcher
from tbdesk.features.media.ui.content.kinds import REQUESTERS, LoadedMedia
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.panels.panel import Panel
from tbdesk.ui.panels.refused_filter import no_match_message
from tbdesk.ui.panels.tag_filter import tag_filter
from tbdesk.ui.step_bar import StepBar

_READ_AHEAD_OFFSETS = (1, 2, -1, 3, 4, -2)


class MediaController(QObject):
    changed = Signal()

    def __init__(self, panel: Panel, name: str, is_ready: Callable[[], bool]) -> None:
        super().__init__(panel)
        self._panel, self._context = panel, panel.context
        self.name, self.kind = name, MEDIA[name]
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
        if not drawn:
            self.empty_message = "No run is shown. Tick some in the Runs panel."
        elif shown:
            self.empty_message = no_match_message(context.linked.tags, f"No tag with {kind.noun} matches the filter.")
        else:
            self.empty_message = f"The runs that are shown have no {kind.noun}."
        self.steps.show_steps(self.cards.steps())
        if not self.cards.by_title:
            self.fetcher.keep_only(())
        self.changed.emit()

    def loaded(self, title: str, reads_ahead: bool = False) -> LoadedMedia | None:
        """Returns the card's content. While the cursor's step is loading, this is the content that was shown before."""
        card = self.cards.by_title[title]
        options = self._context.options.get()
        steps, index = self.steps.steps, self.steps.index
        offsets = _READ_AHEAD_OFFSETS if reads_ahead else ()
        nearby = [steps.item(index + offset) for offset in offsets if 0 <= index + offset < len(steps)]
        request, *ahead = (REQUESTERS[self.name](card, step, options) for step in (self._context.linked.step, *nearby))
        return self.fetcher.get(title, request, ahead)

    def data_writer(self, titles: list[str]) -> DataWriter:
        entries = [entry for title in titles for entry in self.cards.by_title[title].entries]
        run_names = {run.key: run.name for run in self._context.snapshot.runs}
        step = self._context.linked.step
        name = self.name

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.media.frames import panel_frame
            from tbdesk.tables.frames import write_frame

            chosen = [(run_names[entry.key], entry.track) for entry in entries]
            write_frame(panel_frame(name, chosen, step), suffix, file)

        return write
