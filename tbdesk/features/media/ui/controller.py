"""Loads and exports the content of a media panel's cards."""

from collections.abc import Callable
from typing import BinaryIO

from tbdesk.features.media.availability import MEDIA
from tbdesk.features.media.ui.content.kinds import REQUESTERS
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import Report
from tbdesk.ui.media_fetcher import LoadedMedia
from tbdesk.ui.panels.card_controller import CardController
from tbdesk.ui.panels.panel import Panel

_READ_AHEAD_OFFSETS = (1, 2, -1, 3, 4, -2)


class MediaController(CardController):
    def __init__(self, panel: Panel, name: str, is_ready: Callable[[], bool]) -> None:
        super().__init__(panel, MEDIA[name], is_ready)
        self.name = name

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
