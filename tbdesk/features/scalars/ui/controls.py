"""The bar above the scalar charts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QLocale, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDoubleSpinBox, QMenu, QPushButton, QWidget

from tbdesk.features.scalars.options import ScalarsView
from tbdesk.features.scalars.ui.axis_chooser import AxisChooser
from tbdesk.model.charts import MAX_WEIGHT, Relation
from tbdesk.ui import widgets
from tbdesk.ui.charts.group import ChartGroup
from tbdesk.ui.panels.tag_filter import tag_filter
from tbdesk.workspace.charts import DEFAULT_WEIGHT, MIN_POINTS_TO_SMOOTH, SWITCHES, ScalarOptions

# The slider's steps get finer near 1, where a small change of weight alters the curve more.
_WEIGHTS = [*(n / 20 for n in range(18)), *(n / 100 for n in range(90, 100)), 0.995, 0.998, MAX_WEIGHT]
_AUTOMATIC = -0.001
_RELATIONS = {Relation.DIFFERENCE: "Difference from the Baseline", Relation.RATIO: "Ratio to the Baseline"}


class _WeightBox(QDoubleSpinBox):
    """Its minimum is below 0, and stands for automatic smoothing."""

    def stepBy(self, steps: int) -> None:
        weight = DEFAULT_WEIGHT if self.value() < 0 else self.value()
        self.setValue(max(0, weight + steps * self.singleStep()))
        self.selectAll()

    def stepEnabled(self) -> QDoubleSpinBox.StepEnabledFlag:
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def textFromValue(self, value: float) -> str:
        return f"{value:g}"


class ScalarControls(QWidget):
    changed = Signal(object)
    """The argument is the options from before the change."""

    def __init__(
        self,
        group: ChartGroup,
        save: Callable[[], None],
        collapse: Callable[[bool], None],
        new_chart: Callable[[], None],
    ) -> None:
        super().__init__()
        self.options = ScalarsView().options
        self._has_baseline = False
        self._group, self._collapse, self._new_chart = group, collapse, new_chart
        self.filter = tag_filter(group.context)
        self.slider = widgets.Slider("Smoothing")
        self.slider.setMaximum(len(_WEIGHTS) - 1)
        self.slider.setPageStep(4)
        self.slider.setMaximumWidth(130)
        self.weight = _WeightBox(decimals=3, minimum=_AUTOMATIC, maximum=MAX_WEIGHT, singleStep=0.05)
        self.weight.setSpecialValueText("Auto")
        self.weight.setKeyboardTracking(False)
        self.weight.setLocale(QLocale.c())
        self.weight.setFixedWidth(self.fontMetrics().horizontalAdvance("0.999") + 24)
        self.x_axis = AxisChooser(
            lambda: group.context.selection.catalog.tags, lambda x: self.change(x=x[0], x_tag=x[1]), may_follow=False
        )
        self.log_y = widgets.button(
            "Log y", lambda: self.change(log_y=not self.options.log_y), tip="Logarithmic y axes"
        )
        self.log_y.setCheckable(True)
        more = QPushButton("More")
        more.setProperty("role", "menu")
        self.add_to_menu: Callable[[QMenu], None] = lambda menu: None
        self.menu = QMenu(more)
        self.menu.aboutToShow.connect(self._fill_menu)
        more.setMenu(self.menu)
        self.save = widgets.button("Save PNG…", save, tip="Save all the charts that match the filter as one picture")
        labels = widgets.label("Smoothing", "muted"), widgets.label("X axis", "muted")
        for control, name in ((self.slider, "Smoothing"), (self.weight, "Smoothing weight"), (self.x_axis, "X axis")):
            control.setAccessibleName(name)
            control.setToolTip(name)
        for label in labels:
            label.setContentsMargins(10, 0, 0, 0)
        smoothing, x_label = labels
        parts = (
            self.filter,
            smoothing,
            self.slider,
            self.weight,
            x_label,
            self.x_axis,
            self.log_y,
            more,
            None,
            self.save,
        )
        layout = widgets.row(*parts, margins=(12, 10, 12, 4))
        layout.setStretchFactor(self.filter, 200)
        layout.setStretchFactor(self.slider, 100)
        self.setLayout(layout)
        # These widgets are hidden in turn as the bar gets narrower. The weight box and the More menu can replace them.
        self._optional_widgets: list[tuple[QWidget, int]] = []
        needed = layout.minimumSize().width()
        for widget in (x_label, smoothing, self.log_y, self.slider):
            self._optional_widgets.append((widget, needed + 20))
            needed -= (widget.minimumWidth() or widget.minimumSizeHint().width()) + layout.spacing()
        self.setMinimumWidth(needed)
        self._show_options()
        self.slider.valueChanged.connect(lambda index: self._set_weight(_WEIGHTS[index]))
        self.weight.valueChanged.connect(self._set_weight)

    def change(self, **changes: Any) -> None:
        before, self.options = self.options, replace(self.options, **changes)
        if self.options != before:
            self._show_options()
            self.changed.emit(before)

    def restore(self, options: ScalarOptions) -> None:
        """Sets the options without emitting `changed`."""
        self.options = options
        self._show_options()

    def offer_relations(self, has_baseline: bool) -> None:
        self._has_baseline = has_baseline

    def resizeEvent(self, event: QResizeEvent) -> None:
        for widget, needed in self._optional_widgets:
            widget.setVisible(self.width() >= needed)

    def _set_weight(self, weight: float) -> None:
        self.change(smoothing=DEFAULT_WEIGHT if weight < 0 else weight, auto_smoothing=weight < 0)

    def _set_automatic(self, is_automatic: bool) -> None:
        self.change(smoothing=DEFAULT_WEIGHT, auto_smoothing=is_automatic)

    def _show_options(self) -> None:
        remark = f". Auto is {DEFAULT_WEIGHT:g}, or none where all runs have under {MIN_POINTS_TO_SMOOTH} points."
        for widget in (self.slider, self.weight):
            widget.setToolTip(widget.accessibleName() + (remark if self.options.leaves_sparse_lines else ""))
        controls = (self.slider, self.weight, self.x_axis)
        for control in controls:
            control.blockSignals(True)
        self.slider.setValue(min(range(len(_WEIGHTS)), key=lambda index: abs(_WEIGHTS[index] - self.options.smoothing)))
        self.weight.setValue(_AUTOMATIC if self.options.leaves_sparse_lines else self.options.smoothing)
        self.x_axis.show_choice((self.options.x, self.options.x_tag))
        self.log_y.setChecked(self.options.log_y)
        for control in controls:
            control.blockSignals(False)

    def _fill_menu(self) -> None:
        def switch(name: str, on: bool) -> None:
            self.change(**{name: on})

        def relate(relation: Relation, on: bool) -> None:
            self.change(vs_baseline=relation if on else Relation.NONE)

        self.menu.clear()
        self.menu.addAction("New Chart, or Merge Tags…", self._new_chart)
        self.add_to_menu(self.menu)
        self.menu.addSeparator()
        for relation, text in _RELATIONS.items():
            is_chosen = relation is self.options.vs_baseline
            widgets.add_switch(self.menu, text, is_chosen and self._has_baseline, partial(relate, relation))
            self.menu.actions()[-1].setEnabled(self._has_baseline)
        self.menu.addSeparator()
        for name, text in {**SWITCHES, "show_superseded": "Show Points Superseded by Restarts"}.items():
            widgets.add_switch(self.menu, text, getattr(self.options, name), partial(switch, name))
        widgets.add_switch(self.menu, "Automatic Smoothing", self.options.leaves_sparse_lines, self._set_automatic)
        widgets.add_switch(self.menu, "Link Zoom Across Charts", self._group.linked, self._group.set_linked)
        self.menu.addSeparator()
        self.menu.addAction("Fit All Charts", self._group.fit_all)
        self.menu.addAction("Collapse All Sections", partial(self._collapse, True))
        self.menu.addAction("Expand All Sections", partial(self._collapse, False))
