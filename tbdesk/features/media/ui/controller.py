"""What every panel of media has: its cards, its step bar, and the loading of what they show."""

from collections.abc import Callable
from typing import BinaryIO

from PySide6.QtCore import QObject, Signal

from tbdesk.expressions.filtering import matcher
from tbdesk.features.media.availability import MEDIA
from tbdesk.features.media.figures.cards import MediaCards, cards_of
from tbdesk.features.media.ui.content.fetcher import MediaFetcher
from tbdesk.features.media.ui.content.kinds import REQUESTERS, LoadedMedia
from tbdesk.features.media.ui.step_bar import StepBar
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.panels.panel import Panel
from tbdesk.ui.panels.tag_filter import tag_filter

_AHEAD = (1, 2, -1, 3, 4, -2)


class MediaController(QObject):
    changed = Signal()

    def __init__(self, panel: Panel, name: str, is_ready: Callable[[], bool]) -> None:
        super().__init__(panel)
        self._panel, self._context, self.name, self.kind = panel, panel.context, name, MEDIA[name]
        self.cards, self.fetcher = MediaCards([], {}), MediaFetcher(self)
        self.filter, self.steps = tag_filter(self._context), StepBar(self._context, is_ready)
        self.empty_message = ""
        self._basis: object = None
        for signal in (self._context.data_changed, self._context.selection_changed, self._context.linked.tags_changed):
            signal.connect(self.refresh)

    def all_cards(self) -> MediaCards:
        return cards_of(self._context.selection.drawn, self.kind.kinds, lambda _: True, self.kind.overlaid)

    def refresh(self) -> None:
        """Out of sight, it lets go of everything."""
        context, kind = self._context, self.kind
        drawn = context.selection.drawn if self._panel.is_in_view else []
        shown = [one for one in drawn if kind.is_in([one.run])]
        if (basis := (shown, context.linked.tags, bool(drawn))) == self._basis:
            return
        self._basis, self.cards = basis, cards_of(shown, kind.kinds, matcher(context.linked.tags), kind.overlaid)
        self.empty_message = (
            "No run is shown. Tick some in the Runs panel."
            if not drawn
            else f"No tag of {kind.noun} matches the filter."
            if shown
            else f"The runs that are shown have no {kind.noun}."
        )
        self.steps.show_steps(self.cards.steps())
        if not self.cards.by_title:
            self.fetcher.keep_only(())
        self.changed.emit()

    def loaded(self, title: str, reads_ahead: bool = False) -> LoadedMedia | None:
        """Perhaps of an earlier step, while the right one loads."""
        card, options, steps, place = (
            self.cards.by_title[title],
            self._context.options.get(),
            self.steps.steps,
            self.steps.place,
        )
        nearby = [steps.item(place + shift) for shift in _AHEAD if reads_ahead and 0 <= place + shift < len(steps)]
        request, *ahead = (REQUESTERS[self.name](card, step, options) for step in (self._context.linked.step, *nearby))
        return self.fetcher.get(title, request, ahead)

    def data_writer(self, titles: list[str]) -> DataWriter:
        entries = [entry for title in titles for entry in self.cards.by_title[title].entries]
        runs, step, name = (
            {run.key: run.name for run in self._context.snapshot.runs},
            self._context.linked.step,
            self.name,
        )

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.media.frames import panel_frame
            from tbdesk.tables.frames import write_frame

            write_frame(panel_frame(name, [(runs[entry.key], entry.track) for entry in entries], step), suffix, file)

        return write
