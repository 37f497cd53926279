"""The Text panel."""

from collections.abc import Callable
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

from tbdesk.charts.figure import Figure
from tbdesk.features.media.analysis.texts import MOST_HITS, Hit, search
from tbdesk.features.media.ui.content.documents import Document, TextPage, write_difference, write_passages
from tbdesk.features.media.ui.content.kinds import LoadedMedia
from tbdesk.features.media.ui.content.placeholder import scene_figure
from tbdesk.features.media.ui.lists import MediaList
from tbdesk.features.media.ui.text_sides import DiffSides
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.theme import Theme

_MOST_MARKED = 300


class TextPanel(MediaList):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "text")
        self.raw = widgets.button(
            "Raw", lambda: context.options.change(raw_text=self.raw.isChecked()), tip="As logged, not as Markdown"
        )
        self.diff = widgets.button("Diff", self._toggle_diff, tip="Compare two runs or steps")
        for button in (self.raw, self.diff):
            button.setCheckable(True)
        self.search = widgets.filter_box("Search all steps")
        self.search.setToolTip("In every text that matches the filter, at every step")
        self.search.setMinimumWidth(90)
        self.main_widget = self.view = QTextEdit(readOnly=True)
        self.view.setAccessibleName("Text")
        self.view.setProperty("role", "card")
        self.view.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.sides, self.model, self._searching = DiffSides(), TextsModel(self), LatestTaskRunner(self)
        self.hits: list[tuple[tuple[str, str], Hit]] = []
        self.results = ArrayTable("Matches", self.model)
        self._document: Document | None = None
        for widget in (self.results, self.sides):
            widget.hide()
        split = widgets.splitter(False, (self.view, 7), (self.results, 3))
        self.arrange([self.search, self.raw, self.diff], widgets.column(self.sides, split, spacing=8))
        self.search.textChanged.connect(self._search)
        self.controller.changed.connect(self._search)
        self.results.chosen.connect(self._go_to_hit)
        for signal in (context.options.changed, context.theme_changed, self.sides.compared):
            signal.connect(self._write)

    def panel_actions(self) -> PanelActions:
        copy = {PanelAction.COPY: self.view.copy} if self.view.textCursor().hasSelection() else {}
        return {**super().panel_actions(), PanelAction.FIND: lambda: widgets.focus_text(self.search), **copy}

    def present(self, loaded: LoadedMedia | None) -> None:
        if self.diff.isChecked() and self.current is not None:
            self.sides.show_card(self.controller.cards.by_title[self.current], self.context.linked.step)
        self._write()

    def own_figure(self) -> Figure | None:
        return scene_figure(self.current or "", TextPage(self._writer())) if self.diff.isChecked() else None

    def _writer(self) -> Callable[[QTextDocument, Theme], None]:
        passages, is_raw, (heading, lines) = (
            self.loaded.data if self.loaded else None,
            self.raw.isChecked(),
            self.sides.result,
        )
        if self.diff.isChecked():
            return lambda document, theme: write_difference(document, heading, lines, theme)
        return lambda document, theme: write_passages(document, passages or [], is_raw, theme)

    def _toggle_diff(self) -> None:
        self.sides.setVisible(self.diff.isChecked())
        self.present(self.loaded)

    def _write(self) -> None:
        self.raw.setChecked(self.context.options.get().raw_text)
        document, place = Document(), self.view.verticalScrollBar().value()
        document.setUndoRedoEnabled(False)
        document.setDefaultFont(self.font())
        document.setDocumentMargin(12)
        self._writer()(document, self.context.theme)
        self.view.setExtraSelections([])
        self.view.setDocument(document)
        if self._document:
            self._document.deleteLater()  # The view owns it, and would keep every one.
        self._document = document
        self.view.verticalScrollBar().setValue(place)
        self._mark()

    def _mark(self) -> None:
        marks, cursor = list[QTextEdit.ExtraSelection](), QTextCursor(self.view.document())
        (tint := QColor(self.context.theme.warning)).setAlphaF(0.35)
        while (
            len(marks) < _MOST_MARKED and not (cursor := self.view.document().find(self.search.text(), cursor)).isNull()
        ):
            (mark := QTextEdit.ExtraSelection()).cursor = cursor
            mark.format.setBackground(tint)
            marks.append(mark)
        self.view.setExtraSelections(marks)
        if marks:
            (first := QTextCursor(marks[0].cursor)).clearSelection()
            self.view.setTextCursor(first)

    def _search(self) -> None:
        wanted = self._wanted = self.search.text()
        cards = self.controller.cards.by_title.values()
        tracks = [((card.title, entry.label), entry.track) for card in cards for entry in card.entries if wanted]
        self.results.setVisible(bool(wanted))
        self.results.empty_message = "Searching…"
        self._searching.run(
            lambda: list(islice(search(tracks, wanted, lambda: self._wanted != wanted), MOST_HITS)), self._show_hits
        )
        self._mark()

    def _show_hits(self, hits: list[tuple[tuple[str, str], Hit]]) -> None:
        def cell(row: int, column: int) -> str:
            return (*hits[row][0], f"{hits[row][1].step:,}", hits[row][1].context)[column]

        self.hits, self.results.empty_message = hits, "No text has that."
        found = f"The first {MOST_HITS} matches" if len(hits) == MOST_HITS else "Match"
        self.model.show(len(hits), [("Tag", LEFT), ("Run", LEFT), ("Step", RIGHT), (found, LEFT)], cell)
        self.results.fit_columns()
        self.results.viewport().update()

    def _go_to_hit(self, row: int) -> None:
        (title, _), hit = self.hits[row]
        self.context.linked.set_step(hit.step)
        self.choose(title)
