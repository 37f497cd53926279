"""The control for the smoothing of noisy readings, such as CPU use."""

from collections.abc import Callable

from tbdesk.ui.value_chooser import ValueChooser

_WEIGHTS = (0.0, 0.6, 0.9, 0.99, 0.999)


class SmoothingChooser(ValueChooser[float | None]):
    def __init__(self, name: str, choose: Callable[[float | None], object]) -> None:
        """`choose` gets a weight, 0 for no smoothing, or None for automatic."""
        super().__init__(name, choose)
        self._name = name
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Smooth") + 24)  # It yields in a narrow window.
        self.setToolTip(
            "Auto averages readings that lie close together. Zoom in to see each reading.\n"
            "A number is the weight of a moving average.\n"
            "The faint band goes from the lowest reading to the highest."
        )
        self.show_choice(None)

    def show_choice(self, smoothing: float | None) -> None:
        """A workspace may hold a weight that is not among the usual ones."""
        texts: dict[float | None, str] = {None: "auto"}
        texts |= {weight: f"{weight:g}" if weight else "off" for weight in sorted({*_WEIGHTS, smoothing or 0})}
        self.offer({weight: f"{self._name}: {text}" for weight, text in texts.items()}, smoothing)
