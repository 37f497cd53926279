"""The base class of the media panels that show one card at a time."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QWidget

from tbdesk.charts.figure import Figure
from tbdesk.features.media.ui.content.kinds import saved_figure
from tbdesk.features.media.ui.controller import MediaController
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import Exports
from tbdesk.ui.charts.saving import PictureContents, SavedChart
from tbdesk.ui.context import PanelContext
from tbdesk.ui.media_fetcher import LoadedMedia
from tbdesk.ui.panels.panel import PaletteEntry, Panel, PanelAction, PanelActions
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.workspace.charts import ChartView, PanelView


class MediaList(Panel):
    """A subclass calls `arrange`, and provides `present`."""

    def __init__(self, context: PanelContext, name: str) -> None:
        super().__init__(context)
        self.setProperty("role", "panel")
        self.controller = controller = MediaController(self, name, lambda: self.controller.fetcher.is_up_to_date)
        self.exports = Exports(self, context, name, self.contents, controller.data_writer, lambda: self.titles)
        self.chooser = ValueChooser[str](f"Choose the {controller.kind.noun} to show", self.choose, 24)
        self.chooser.setMinimumWidth(110)
        self.chooser.setMaximumWidth(420)
        self.chooser.setMaxVisibleItems(24)
        self.save = widgets.button(
            "Save PNG…", lambda: self.exports.save([self.current or ""]), tip="Save this view as a picture"
        )
        self._body = QWidget()
        self.empty_message = widgets.label(role="muted")
        self.empty_message.setWordWrap(True)
        self.empty_message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.titles: list[str] = []
        self.loaded: LoadedMedia | None = None
        self._chosen: str | None = None
        controller.changed.connect(self._show_cards)
        controller.fetcher.arrived.connect(lambda _: self.refresh())
        context.linked.step_changed.connect(self.refresh)

    def arrange(self, controls: Sequence[QWidget], body: QBoxLayout) -> None:
        body.setContentsMargins(12, 4, 12, 12)
        self._body.setLayout(body)
        bar = widgets.row(self.controller.filter, self.chooser, *controls, None, self.save, margins=(12, 10, 12, 4))
        bar.setStretchFactor(self.chooser, 100)
        layout = widgets.column(bar, self.controller.steps, self._body, self.empty_message, margins=(0, 1, 0, 0))
        for widget in (self._body, self.empty_message):
            layout.setStretchFactor(widget, 1)
        self.setLayout(layout)

    def present(self, loaded: LoadedMedia | None) -> None:
        """Shows newly loaded content. With None, releases the previous content."""

    @property
    def current(self) -> str | None:
        if self._chosen in self.controller.cards.by_title:
            return self._chosen
        return self.titles[0] if self.titles else None

    def choose(self, title: str | None) -> None:
        self._chosen = title
        self.context.note_view_change()
        self._show_cards()

    def keep_view(self, name: str) -> None:
        self.context.keep_panel_view(
            name, lambda: PanelView(maximised=self._chosen), lambda view: self.choose(view.maximised)
        )

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self.controller.refresh()

    def palette_entries(self) -> list[PaletteEntry]:
        def reveal(title: str) -> None:
            if title not in self.controller.cards.by_title:
                self.context.linked.filter_tags("")
            self.choose(title)

        return [
            PaletteEntry(title, self.controller.kind.title, partial(reveal, title))
            for title in self.controller.all_cards().by_title
        ]

    def panel_actions(self) -> PanelActions:
        panel_actions: dict[PanelAction, Callable[[], object]] = {
            PanelAction.FIND: lambda: widgets.focus_text(self.controller.filter)
        }
        if self.context.linked.step is not None:
            panel_actions[PanelAction.RESTORE] = partial(self.context.linked.set_step, None)
        if (title := self.current) is not None:
            panel_actions |= {
                PanelAction.SAVE: partial(self.exports.save, [title]),
                PanelAction.SAVE_ALL: partial(self.exports.save, self.titles),
                PanelAction.SAVE_WITH_OPTIONS: partial(self.exports.save_with_options, [title], self.titles),
                PanelAction.SAVE_DATA: partial(self.exports.save_data, [title]),
                PanelAction.COPY: partial(self.exports.copy, [title]),
            }
        return panel_actions

    def custom_figure(self) -> Figure | None:
        """Returns the figure that the panel shows, if that differs from the card's default figure."""
        return None

    def contents(self, keys: list[str]) -> PictureContents:
        def maker(key: str) -> Callable[[], Figure]:
            if key == self.current and (figure := self.custom_figure()):
                return lambda: figure
            return saved_figure(
                self.controller.name,
                self.controller.cards.by_title[key],
                self.context.linked.step,
                self.context.options.get(),
            )

        return PictureContents([SavedChart(maker(key), ChartView()) for key in keys])

    def refresh(self) -> None:
        title = self.current
        self.controller.fetcher.keep_only([] if title is None else [title])
        loaded = None if title is None else self.controller.loaded(title)
        if loaded is None and title is not None and self.loaded:
            return  # Keep the previous content until the new content has loaded, to avoid flicker.
        placeholder = None
        if loaded and loaded.data is None:
            placeholder = loaded.figure(None, self.context.options.get()).scene
        if placeholder:
            self.empty_message.setText(printable(placeholder.text))
        elif title is not None:
            self.empty_message.setText("Loading…")
        else:
            self.empty_message.setText(self.controller.empty_message)
        is_shown = loaded is not None and not placeholder
        self.empty_message.setVisible(not is_shown)
        self._body.setVisible(is_shown)
        if loaded is not self.loaded:
            self.loaded = loaded
            self.present(loaded if is_shown else None)

    def _show_cards(self) -> None:
        self.titles = list(self.controller.cards.by_title)
        self.chooser.offer({title: title for title in self.titles}, self.current)
        for widget in (self.chooser, self.save):
            widget.setEnabled(bool(self.titles))
        self.refresh()
