"""The options of a saved picture, beside a preview of it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QLocale, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QDialog, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from tbdesk.charts import picture
from tbdesk.charts.page_layout import PictureLayout
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.charts.label_fields import LabelField, MathHint
from tbdesk.ui.charts.saving import PictureContents, render_preview
from tbdesk.ui.latest_task import LatestTaskRunner

_MAX_PREVIEW_CHARTS = 40
_DEFAULT_DPI = 300
_PRESETS = {"": "Automatic", "column": "Paper, one column", "page": "Paper, full width", "slide": "Slide"}
_AUTOMATIC, _PIXELS, _INCHES = range(3)


class PictureDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        options: picture.PictureOptions,
        keys: list[str],
        all_keys: list[str],
        contents: Callable[[list[str]], PictureContents],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Picture Options")
        self._contents = contents
        self._key_choices = [keys] if keys == all_keys else [keys, all_keys]
        self._preview_runner = LatestTaskRunner(self)
        self._preview_timer = QTimer(self, singleShot=True, interval=60)
        self._preview_timer.timeout.connect(self._draw_preview)
        self._preview_timer.timeout.connect(self._show_preset)
        self._make_controls()
        self.preview, self.size_label = widgets.label(role="card"), widgets.label(role="muted")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setWordWrap(True)
        room = self.screen().availableSize()
        self.preview.setFixedSize(QSize(620, 440).boundedTo(QSize(room.width() - 420, room.height() - 240)))
        sides = widgets.row(
            self._form(), widgets.column(self.preview, self.size_label, self._math_hint, None, spacing=6), spacing=18
        )
        self.setLayout(
            widgets.column(sides, widgets.dialog_buttons(self, "Save…"), margins=(16, 16, 16, 16), spacing=14)
        )
        self.show_options(options)
        self._show_preset()
        self.preset.setFocus()

    def _make_controls(self) -> None:
        def changed(*_: object) -> None:
            self._preview_timer.start()

        self._scope, self.legend = widgets.chooser("Charts", changed, 18), widgets.chooser("Legend", changed)
        self._scope.addItems(
            [printable(keys[0][:50]) if len(keys) == 1 else f"All {len(keys):,} charts" for keys in self._key_choices]
        )
        self.legend.addItems([place.replace("-", " ").capitalize() for place in picture.LegendPlace])
        self.preset, self.unit = widgets.chooser("Preset", self._use_preset), widgets.chooser("Size", self._use_unit)
        self.preset.setPlaceholderText("Custom")
        self.preset.addItems(list(_PRESETS.values()))
        self.unit.addItems(["Automatic", "In pixels", "In inches"])
        self._unit = _PIXELS
        self.sides = [QDoubleSpinBox(), QDoubleSpinBox()]
        self.dpi = QSpinBox(minimum=picture.DPI_RANGE[0], maximum=picture.DPI_RANGE[1], suffix=" dpi")
        self.points = QDoubleSpinBox(minimum=picture.FONT_RANGE[0], maximum=picture.FONT_RANGE[1], suffix=" pt")
        for box, name in zip((*self.sides, self.points), ("Width", "Height", "Font size"), strict=True):
            box.setAccessibleName(name)
            box.setLocale(QLocale.c())
            box.valueChanged.connect(changed)
        self.dpi.valueChanged.connect(changed)
        self.title, self.x_label, self.y_label = (LabelField(name, changed) for name in ("Title", "X label", "Y label"))
        self._math_hint = MathHint()
        for field in (self.title, self.x_label, self.y_label):
            self._math_hint.watch(field.text)
        self.captions, self.dark = QCheckBox("Explain lines and bands"), QCheckBox("Dark background")
        for switch in (self.captions, self.dark):
            switch.toggled.connect(changed)

    def _form(self) -> QWidget:
        page = QWidget()
        form = QFormLayout(page)
        form.setContentsMargins(0, 0, 0, 0)
        form.setSpacing(8)
        for name, widget in (
            ("&Charts", self._scope),
            ("&Preset", self.preset),
            ("&Size", self.unit),
            ("", widgets.holder(widgets.row(self.sides[0], widgets.label("×"), self.sides[1]))),
            ("&Resolution", self.dpi),
            ("&Font size", self.points),
            ("&Title", self.title),
            ("&X label", self.x_label),
            ("&Y label", self.y_label),
            ("&Legend", self.legend),
            ("", self.captions),
            ("", self.dark),
        ):
            form.addRow(name, widget)
        return page

    @property
    def keys(self) -> list[str]:
        return self._key_choices[self._scope.currentIndex()]

    @property
    def options(self) -> picture.PictureOptions:
        options = picture.PictureOptions(
            None if self.unit.currentIndex() == _AUTOMATIC else self._pixels(),
            self.dpi.value(),
            self.dark.isChecked(),
            self.title.value,
            self.x_label.value,
            self.y_label.value,
            None if self.points.value() == picture.DEFAULT_POINTS else self.points.value(),
            list(picture.LegendPlace)[self.legend.currentIndex()],
            self.captions.isChecked(),
        )
        # What a preset says beyond the controls holds until the user changes the size, or ticks the title.
        shown = self._shown_options
        return options._replace(
            max_inches=shown.max_inches if options.size == shown.size else 0,
            keeps_typed_title=shown.keeps_typed_title and options.title == "",
        )

    def show_options(self, options: picture.PictureOptions, unit: int = _PIXELS) -> None:
        self._shown_options = options
        self.dpi.setValue(options.dpi or _DEFAULT_DPI)
        self._show_size(options.size or (2000, 1300), unit if options.size else _AUTOMATIC)
        self.points.setValue(options.points or picture.DEFAULT_POINTS)
        for box, text in (
            (self.title, options.title),
            (self.x_label, options.x_label),
            (self.y_label, options.y_label),
        ):
            box.show_value(text)
        self.legend.setCurrentIndex(list(picture.LegendPlace).index(options.legend))
        self.captions.setChecked(options.has_captions)
        self.dark.setChecked(options.dark)

    def _show_preset(self) -> None:
        """Names the preset whose size, resolution and font size the controls hold."""
        presets = [picture.PRESETS.get(name, picture.PictureOptions()) for name in _PRESETS]
        *offered, current = [(one.size, one.dpi or _DEFAULT_DPI, one.points) for one in (*presets, self.options)]
        self.preset.setCurrentIndex(offered.index(current) if current in offered else -1)

    def _use_preset(self, index: int) -> None:
        """Keeps the user's labels and choice of background."""
        current = self.options
        name = list(_PRESETS)[index]
        preset = picture.PRESETS.get(name, picture.PictureOptions())
        options = preset._replace(
            dark=current.dark, title=current.title or preset.title, x_label=current.x_label, y_label=current.y_label
        )
        self.show_options(options, _PIXELS if name == "slide" else _INCHES)

    def _use_unit(self, unit: int) -> None:
        self._show_size(self._pixels(), unit)

    def _pixels(self) -> tuple[int, int]:
        scale = self.dpi.value() if self._unit == _INCHES else 1
        low, high = picture.SIDE_RANGE
        width, height = (min(max(round(box.value() * scale), low), high) for box in self.sides)
        return width, height

    def _show_size(self, pixels: tuple[int, int], unit: int) -> None:
        self._unit = unit
        in_inches = unit == _INCHES
        self.unit.setCurrentIndex(unit)
        for box, side in zip(self.sides, pixels, strict=True):
            box.setEnabled(unit != _AUTOMATIC)
            box.setDecimals(2 if in_inches else 0)
            box.setSingleStep(0.1 if in_inches else 10)
            box.setSuffix(" in" if in_inches else " px")
            box.setRange(*((0.5, 200) if in_inches else picture.SIDE_RANGE))
            box.setValue(side / self.dpi.value() if in_inches else side)
        self._preview_timer.start()

    def _draw_preview(self) -> None:
        if len(self.keys) > _MAX_PREVIEW_CHARTS:
            self._preview_runner.cancel()
            self.preview.setText(f"No preview is shown for more than {_MAX_PREVIEW_CHARTS} charts.")
            self.size_label.clear()
            return
        room = (self.preview.size() - QSize(12, 12)) * self.devicePixelRatioF()
        options, contents = self.options, self._contents(self.keys)
        if contents.charts:
            self._preview_runner.run(
                partial(render_preview, contents, options, room), partial(self._show_preview, options)
            )

    def _show_preview(self, options: picture.PictureOptions, result: tuple[QImage, PictureLayout]) -> None:
        image, sheet = result
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(image))
        width, height = sheet.pixels
        text = f"{width:,} × {height:,} pixels, {width / sheet.dpi:.2f} × {height / sheet.dpi:.2f} inches"
        if sheet.points < 0.99 * (options.points or picture.DEFAULT_POINTS):
            text += f"; text shrinks to {sheet.points:.1f} pt to fit"
        self.size_label.setText(text)
