"""The Text panel."""

from collections.abc import Callable
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

from tbdesk.charts.figure import Figure
from tbdesk.features.media.analysis.texts import MAX_HITS, Hit, search
from tbdesk.features.media.ui.content.documents import Document, TextPage, write_difference, write_passages
from tbdesk.features.media.ui.lists import MediaList
from tbdesk.features.media.ui.text_sides import DiffSides
from tbdesk.ui import widgets
from tbdesk.ui.array_table import ArrayTable
from tbdesk.ui.charts.placeholder import scene_figure
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.media_fetcher import LoadedMedia
from tbdesk.ui.models.rows import LEFT, RIGHT
from tbdesk.ui.models.texts import TextsModel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.theme import Theme

_MAX_HIGHLIGHTS = 300


class TextPanel(MediaList):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "text")
        self.raw = widgets.button(
            "Raw",
            lambda: context.options.change(raw_text=self.raw.isChecked()),
            tip="Show the text as it was logged, without Markdown formatting",
        )
        self.diff = widgets.button("Diff", self._toggle_diff, tip="Compare two runs or steps")
        for button in (self.raw, self.diff):
            button.setCheckable(True)
        self.search = widgets.filter_box("Search all steps")
        self.search.setToolTip("Search every step of the tags that match the filter")
        self.search.setMinimumWidth(90)
        self.main_widget = self.view = QTextEdit(readOnly=True)
        self.view.setAccessibleName("Text")
        self.view.setProperty("role", "card")
        self.view.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.sides = DiffSides()
        self.model = TextsModel(self)
        self._search_runner = LatestTaskRunner(self)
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

    def custom_figure(self) -> Figure | None:
        return scene_figure(self.current or "", TextPage(self._writer())) if self.diff.isChecked() else None

    def _writer(self) -> Callable[[QTextDocument, Theme], None]:
        if self.diff.isChecked():
            heading, lines = self.sides.result
            return lambda document, theme: write_difference(document, heading, lines, theme)
        passages = self.loaded.data if self.loaded else None
        is_raw = self.raw.isChecked()
        return lambda document, theme: write_passages(document, passages or [], is_raw, theme)

    def _toggle_diff(self) -> None:
        self.sides.setVisible(self.diff.isChecked())
        self.present(self.loaded)

    def _write(self) -> None:
        self.raw.setChecked(self.context.options.get().raw_text)
        scroll_position = self.view.verticalScrollBar().value()
        document = Document()
        document.setUndoRedoEnabled(False)
        document.setDefaultFont(self.font())
        document.setDocumentMargin(12)
        self._writer()(document, self.context.theme)
        self.view.setExtraSelections([])
        self.view.setDocument(document)
        if self._document:
            self._document.deleteLater()  # The view owns its documents, and would never delete the old ones.
        self._document = document
        self.view.verticalScrollBar().setValue(scroll_position)
        self._highlight_matches()

    def _highlight_matches(self) -> None:
        marks: list[QTextEdit.ExtraSelection] = []
        cursor = QTextCursor(self.view.document())
        tint = QColor(self.context.theme.warning)
        tint.setAlphaF(0.35)
        while len(marks) < _MAX_HIGHLIGHTS:
            cursor = self.view.document().find(self.search.text(), cursor)
            if cursor.isNull():
                break
            mark = QTextEdit.ExtraSelection()
            mark.cursor = cursor
            mark.format.setBackground(tint)
            marks.append(mark)
        self.view.setExtraSelections(marks)
        if marks:
            first = QTextCursor(marks[0].cursor)
            first.clearSelection()
            self.view.setTextCursor(first)

    def _search(self) -> None:
        query = self._query = self.search.text()
        cards = self.controller.cards.by_title.values()
        tracks = [((card.title, entry.label), entry.track) for card in cards for entry in card.entries if query]
        self.results.setVisible(bool(query))
        self.results.empty_message = "Searching…"
        self._search_runner.run(
            lambda: list(islice(search(tracks, query, lambda: self._query != query), MAX_HITS)), self._show_hits
        )
        self._highlight_matches()

    def _show_hits(self, hits: list[tuple[tuple[str, str], Hit]]) -> None:
        def cell(row: int, column: int) -> str:
            (tag, run), hit = hits[row]
            return (tag, run, f"{hit.step:,}", hit.context)[column]

        self.hits = hits
        self.results.empty_message = "No text matches the search."
        match_heading = f"The first {MAX_HITS} matches" if len(hits) == MAX_HITS else "Match"
        self.model.show(len(hits), [("Tag", LEFT), ("Run", LEFT), ("Step", RIGHT), (match_heading, LEFT)], cell)
        self.results.fit_columns()
        self.results.viewport().update()

    def _go_to_hit(self, row: int) -> None:
        (title, _), hit = self.hits[row]
        self.context.linked.set_step(hit.step)
        self.choose(title)
