"""Shows the lines of a printed log around the point at the step cursor."""

import os
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QSizePolicy

from tbdesk.features.printed.locating import LinePlace, kinds_of_line, place_of_failure, place_of_step
from tbdesk.formats.printed.excerpts import Excerpt, excerpt_at
from tbdesk.formats.printed.extras import PrintedFile, failure_of, printed_files
from tbdesk.model.problem import reason
from tbdesk.model.run import Run
from tbdesk.model.text import encodable, printable
from tbdesk.ui import widgets
from tbdesk.ui.context import PanelContext
from tbdesk.ui.latest_task import LatestTaskRunner
from tbdesk.ui.panels.panel import Panel, PanelAction, PanelActions
from tbdesk.ui.source_view import SourceListing, SourceView

_MAX_NAME_LENGTH = 80
_MAX_MESSAGE_LENGTH = 300
_MAX_KINDS = 100


class _Request(NamedTuple):
    files: list[PrintedFile]
    step: int | None
    tags: tuple[str, ...] | None
    wants_failure: bool


class _Found(NamedTuple):
    place: LinePlace
    excerpt: Excerpt | None
    error: str = ""


def _look_up(request: _Request) -> _Found:
    """Runs on a task thread."""
    place = place_of_failure(request.files) if request.wants_failure else None
    place = place or place_of_step(request.files, request.step, request.tags)
    try:
        return _Found(place, excerpt_at(place.file, place.offset))
    except OSError as error:
        return _Found(place, None, f"The log cannot be read: {reason(error)}")


class LogPanel(Panel):
    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setProperty("role", "panel")
        self._runs: list[Run] = []
        self._run_key = ""
        self._kinds: list[tuple[str, ...]] = []
        self._tags: tuple[str, ...] | None = None
        self._excerpt: Excerpt | None = None
        self._shown: tuple[object, ...] = ()
        """What the lines were last asked for: the run, how much of its files had been read, the step and the kind."""
        self.reader = LatestTaskRunner(self)
        self.run_box = widgets.chooser("Run", self._choose_run, 16)
        self.kind_box = widgets.chooser("Which kind of line to go to", self._choose_kind, 16)
        self.place = widgets.label(role="muted")
        self.place.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.end_button = widgets.button(
            "Go to End", partial(context.linked.set_step, None), "link", "Show the last point, or the final error (Esc)"
        )
        self.failure = widgets.label(role="error")
        self.failure.setWordWrap(True)
        self.failure.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.main_widget = self.lines = SourceView(context)
        self.lines.setAccessibleName("Lines of the log")
        controls = widgets.row(self.run_box, self.kind_box, None, self.end_button)
        layout = widgets.column(controls, self.place, self.failure, self.lines, margins=(12, 8, 12, 12), spacing=8)
        self.setLayout(layout)
        context.data_changed.connect(self._list_runs)
        context.selection_changed.connect(self._list_runs)
        context.linked.highlight_changed.connect(self._follow_highlight)
        context.linked.line_requested.connect(self._come_forward)
        context.linked.step_changed.connect(self._follow_step)
        self._list_runs()

    def set_in_view(self, in_view: bool) -> None:
        super().set_in_view(in_view)
        self._list_runs()

    def panel_actions(self) -> PanelActions:
        if self.context.linked.step is None:
            return {}
        return {PanelAction.RESTORE: partial(self.context.linked.set_step, None)}

    def _list_runs(self) -> None:
        if not self.is_in_view:
            return
        selection = self.context.selection
        with_logs = [run for run in selection.runs if run.extras and printed_files(run)]
        self._runs = [run for run in with_logs if selection.is_ticked(run.key) or run.key == self._run_key] or with_logs
        self._show_lines()

    def _highlighted_run(self) -> Run | None:
        key = self.context.linked.highlighted
        run = next((run for run in self.context.selection.runs if run.key == key), None) if key else None
        return run if run and printed_files(run) else None

    def _follow_highlight(self) -> None:
        """Behind another tab it does nothing, as the pointer crosses other curves on its way to this one."""
        if self.is_in_view and (run := self._highlighted_run()) and run.key != self._run_key:
            self._run_key = run.key
            self._list_runs()

    def _follow_step(self) -> None:
        """If a point was clicked while the panel is behind another tab, the status bar shows its line."""
        step = self.context.linked.step
        if run := self._highlighted_run():
            self._run_key = run.key
            if not self.is_in_view and step is not None:
                self._shown = ()
                self.reader.run(partial(_look_up, _Request(printed_files(run), step, None, False)), self._announce)
        self._list_runs()

    def _come_forward(self, run_key: str) -> None:
        self._run_key, self._tags = run_key, None
        self.context.show_panel("log")
        self._list_runs()

    def _announce(self, found: _Found) -> None:
        if excerpt := found.excerpt:
            line = excerpt.lines[excerpt.marked - excerpt.first].strip()[:_MAX_MESSAGE_LENGTH]
            self.context.notify(f"The Log tab shows line {excerpt.marked:,}: {line}")

    def _choose_run(self, index: int) -> None:
        self._run_key = self._runs[index].key
        self._show_lines()

    def _choose_kind(self, index: int) -> None:
        self._tags = self._kinds[index - 1] if index else None
        self._show_lines()

    def _show_lines(self) -> None:
        if not self._runs:
            widgets.offer(self.run_box, [], -1)
        if not self.is_in_view or not self._runs:
            return
        index = next((index for index, run in enumerate(self._runs) if run.key == self._run_key), 0)
        run, step = self._runs[index], self.context.linked.step
        files, failure = printed_files(run), failure_of(run)
        labels = [printable(self.context.selection.label(one)[:_MAX_NAME_LENGTH]) for one in self._runs]
        widgets.offer(self.run_box, labels, index)
        self._offer_kinds(files)
        self.run_box.setVisible(len(self._runs) > 1)
        self.end_button.setVisible(step is not None)
        self.failure.setVisible(failure is not None)
        if failure:
            self.failure.setText(
                printable(f"The log ends early ({failure.cause}): {failure.message[:_MAX_MESSAGE_LENGTH]}")
            )
        wants_failure = failure is not None and (step is None or not self._kinds) and self._tags is None
        shown = (run.key, step, self._tags, [(file.path, file.size, file.failure) for file in files], self._kinds)
        if shown != self._shown:
            has_only_grown, self._shown = shown[:3] == self._shown[:3], shown
            request = _Request(files, step, self._tags, wants_failure)
            self.reader.run(partial(_look_up, request), self._show_found, supersedes=not has_only_grown)

    def _offer_kinds(self, files: list[PrintedFile]) -> None:
        self._kinds = kinds_of_line(files)[:_MAX_KINDS]
        if self._tags not in self._kinds:
            self._tags = None
        names = [printable(f"Lines with {', '.join(tags[:3])}"[:_MAX_NAME_LENGTH]) for tags in self._kinds]
        current = 0 if self._tags is None else self._kinds.index(self._tags) + 1
        widgets.offer(self.kind_box, ["Any line with values", *names], current)
        self.kind_box.setVisible(len(self._kinds) > 1)

    def _show_found(self, found: _Found) -> None:
        place, excerpt = found.place, found.excerpt
        text = printable(encodable(os.path.basename(place.file.path)))[:_MAX_NAME_LENGTH]
        if excerpt:
            text += f", line {excerpt.marked:,}"
        if place.step is not None:
            text += f", step {place.step:,}"
        if self.context.linked.step is None and self._kinds:
            text += ". Click a point of a chart to see its line."
        self.place.setText(text)
        before, self._excerpt = self._excerpt, excerpt
        if excerpt is None:
            self.lines.show_listing(None, None, found.error)
        elif excerpt != before:  # Showing the same lines again would scroll them.
            self.lines.show_listing(SourceListing("\n".join(excerpt.lines), excerpt.first, []), excerpt.marked)
