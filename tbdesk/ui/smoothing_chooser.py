"""The control for the smoothing of noisy readings, such as CPU use."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox

from tbdesk.ui import widgets

_WEIGHTS = (0.0, 0.6, 0.9, 0.99, 0.999)


class SmoothingChooser(widgets.Chooser):
    def __init__(self, name: str, choose: Callable[[float | None], object]) -> None:
        """`choose` gets a weight, 0 for no smoothing, or None for automatic."""
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._name = name
        self._choices: list[float | None] = []
        self.setAccessibleName(name)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Smooth") + 24)  # It yields in a narrow window.
        self.setToolTip(
            "Auto averages readings that lie close together. Zoom in to see each reading.\n"
            "A number is the weight of a moving average.\n"
            "The faint band goes from the lowest reading to the highest."
        )
        self.activated.connect(lambda index: choose(self._choices[index]))
        self.show_choice(None)

    def show_choice(self, smoothing: float | None) -> None:
        """A workspace may hold a weight that is not among the usual ones."""
        self._choices = [None, *sorted({*_WEIGHTS, smoothing or 0})]
        texts = ["auto", "off", *(f"{weight:g}" for weight in self._choices[2:])]
        widgets.offer(self, [f"{self._name}: {text}" for text in texts], self._choices.index(smoothing))
