"""The controls that choose the two texts of a diff."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tbdesk.charts.cards import MediaCard, RunTrack
from tbdesk.features.media.analysis.texts import difference, plain_text
from tbdesk.features.media.ui.content.kinds import points_of
from tbdesk.formats.events.media import tensor_at
from tbdesk.model.media import MediaError
from tbdesk.ui import widgets
from tbdesk.ui.charts.placeholder import error_message_for
from tbdesk.ui.latest_task import LatestTaskRunner

_MAX_LISTED_STEPS = 1000
_RELATIVE_CHOICES = ("at the same step", "at the step before")
_SAME_STEP, _STEP_BEFORE = range(len(_RELATIVE_CHOICES))


class DiffSides(QWidget):
    """The second text is at the step cursor. The first text is at the same step or at another step."""

    compared = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.result: tuple[str, list[tuple[str, str]]] = "", []
        self._card: MediaCard | None = None
        self._cursor: int | None = None
        self._steps: list[int] = []
        self._runner = LatestTaskRunner(self)
        self.first, self.second = (
            widgets.chooser(name, lambda _: self._compare(), 14) for name in ("First run", "Second run")
        )
        self.step = widgets.chooser("Step of the first run", lambda _: self._compare(), 12)
        for chooser in (self.first, self.step, self.second):
            chooser.setMinimumWidth(90)
        start, end = widgets.label("From", "muted"), widgets.label("to", "muted")
        row = widgets.row(start, self.first, self.step, end, self.second, None)
        self.setLayout(row)
        for chooser in (self.first, self.second):
            row.setStretchFactor(chooser, 100)

    def show_card(self, card: MediaCard, cursor: int | None) -> None:
        labels = [entry.label for entry in card.entries]
        is_new = self._card is None or labels != [entry.label for entry in self._card.entries]
        self._card, self._cursor = card, cursor
        if is_new:
            widgets.offer(self.first, labels, 0)
            widgets.offer(self.second, labels, min(1, len(labels) - 1))
            for chooser in (self.first, self.second):
                chooser.setMaximumWidth(max(chooser.view().minimumWidth() + 24, 140))
            widgets.offer(self.step, _RELATIVE_CHOICES, _STEP_BEFORE if len(labels) == 1 else _SAME_STEP)
        self._compare()

    def _compare(self) -> None:
        if self._card is None:
            return
        first, second = (self._card.entries[chooser.currentIndex()] for chooser in (self.first, self.second))
        track, cursor = first.track, self._cursor
        choice = self.step.currentIndex()
        listed = {*track.steps[:1].tolist(), *track.steps[-_MAX_LISTED_STEPS:].tolist()}
        is_fixed_step = choice >= len(_RELATIVE_CHOICES)
        if is_fixed_step:
            step = self._steps[choice - len(_RELATIVE_CHOICES)]
            listed.add(step)
        elif choice == _STEP_BEFORE:
            step = track.shown_step(cursor) - 1
        else:
            step = track.shown_step(cursor)
        self._steps = sorted(listed)
        if is_fixed_step:
            choice = len(_RELATIVE_CHOICES) + self._steps.index(step)
        widgets.offer(self.step, [*_RELATIVE_CHOICES, *(f"at step {number:,}" for number in self._steps)], choice)
        if choice == _STEP_BEFORE and step < track.steps[0]:
            empty_message = f"{first.label} has no text before step {step + 1:,}."
            self._runner.run(lambda: ("Nothing to compare", [("@", empty_message)]), self._set_result)
        else:
            self._runner.run(lambda: _compare_texts((first, step), (second, cursor)), self._set_result)

    def _set_result(self, result: tuple[str, list[tuple[str, str]]]) -> None:
        self.result = result
        self.compared.emit()


def _compare_texts(*sides: tuple[RunTrack, int | None]) -> tuple[str, list[tuple[str, str]]]:
    heading = " to ".join(f"{entry.label} · step {entry.track.shown_step(step):,}" for entry, step in sides)
    texts = []
    for entry, step in sides:
        parts = []
        for point in points_of(entry, step):
            try:
                parts.append(plain_text(tensor_at(point).array))
            except MediaError as error:
                return heading, [("@", error_message_for(point, error))]
        texts.append("\n".join(parts))
    return f"From {heading}", difference(*texts)
