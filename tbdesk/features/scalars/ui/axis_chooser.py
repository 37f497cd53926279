"""The chooser of an x axis: steps, time, or any scalar."""

from collections.abc import Callable

from PySide6.QtWidgets import QComboBox

from tbdesk.features.scalars.figures import X_AXES
from tbdesk.model.charts import XAxis
from tbdesk.model.text import natural_key, printable
from tbdesk.ui import widgets

Choice = tuple[XAxis | None, str]
"""The axis, or None to follow the panel's axis; and the tag, if the axis is a scalar."""


class AxisChooser(widgets.Chooser):
    """There may be thousands of tags, so they are added only when the list is opened."""

    def __init__(
        self, tags: Callable[[], frozenset[str]], choose: Callable[[Choice], object], may_follow: bool
    ) -> None:
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setAccessibleName("X axis")
        self.setToolTip("X axis")
        self.setMaxVisibleItems(24)
        self._tags = tags
        self._fixed: list[Choice] = [(axis, "") for axis in X_AXES]
        if may_follow:
            self._fixed.insert(0, (None, ""))
        self._choices: list[Choice] = []
        self.activated.connect(lambda index: choose(self._choices[index]))

    @property
    def choice(self) -> Choice:
        return self._choices[self.currentIndex()]

    def show_choice(self, choice: Choice, tags: frozenset[str] = frozenset()) -> None:
        if choice[0] is not XAxis.TAG:
            choice = (choice[0], "")
        if tags or choice not in self._choices:
            scalars = [(XAxis.TAG, tag) for tag in sorted(tags, key=natural_key)]
            self._choices = list(dict.fromkeys([*self._fixed, *scalars, choice]))
            self.clear()
            self.addItems(list(map(_text, self._choices)))
        self.setCurrentIndex(self._choices.index(choice))

    def showPopup(self) -> None:
        self.show_choice(self.choice, self._tags())
        longest = max(map(_text, self._choices), key=len)
        self.view().setMinimumWidth(min(self.fontMetrics().horizontalAdvance(longest) + 48, 600))
        super().showPopup()


def _text(choice: Choice) -> str:
    axis, tag = choice
    if axis is None:
        return "Same as panel"
    return printable(tag[:200]) if axis is XAxis.TAG else X_AXES[axis].label
