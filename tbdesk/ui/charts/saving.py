"""Charts as a PNG, SVG or PDF, for the window and the command line alike. Any thread may call this."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QFontMetricsF,
    QGuiApplication,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)

from tbdesk.charts import picture
from tbdesk.charts.figure import Axis, Figure
from tbdesk.model.pausing import finish
from tbdesk.storage.output import replacing
from tbdesk.tables.files import suffix_of
from tbdesk.ui.charts.legend import Legend
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.charts.plot import chart_font, fitted, paint_plot
from tbdesk.ui.requirements import FONT_PACKAGE, install_hint
from tbdesk.ui.theme import DARK, LIGHT, choose_font
from tbdesk.workspace.charts import ChartView

Report = Callable[[int, int], None]
"""Reports progress: the amount done, and the total."""

_VECTOR_DENSITY = 3  # Lines in a vector file are reduced as for print, which keeps it small at any number of points.
_TITLE_HEIGHT = 31
_REMARK_HEIGHT = 28  # Two lines.
_METRES_PER_INCH = 0.0254


class SavedChart(NamedTuple):
    make: Callable[[], Figure]
    """A function, so that a sheet holds one chart's smoothed lines in memory at a time."""
    view: ChartView


class Header(Protocol):
    """Something drawn above the charts of a sheet."""

    def height(self, width: float) -> float: ...

    def paint(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None: ...


class PictureContents(NamedTuple):
    charts: Sequence[SavedChart]
    headers: Sequence[Header] = ()
    rows: Sequence[int] = ()
    """How many charts share each row of a stack. By default they form a grid."""


def start_without_display() -> None:
    """Call from the main thread, if no window has started Qt."""
    if QGuiApplication.instance() is None:
        # The offscreen platform finds no fonts on Windows and macOS, which need no display anyway.
        arguments = [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"]
        QGuiApplication(["tbdesk", *arguments])
        choose_font()
    if not QFontDatabase.families():
        raise OSError(f"no font is installed for the labels. {install_hint([FONT_PACKAGE])}")


def save_picture(contents: PictureContents, options: picture.PictureOptions, path: str, report: Report) -> None:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    suffix = suffix_of(path)
    if suffix == ".png":
        writer = QImageWriter(buffer, b"png")
        if not writer.write(render_image(contents, options, report)):
            raise OSError(writer.errorString())
    else:
        page = _PicturePage(contents, options, PaintTarget.VECTOR)
        device = _svg_device(buffer, page) if suffix == ".svg" else _pdf_device(buffer, page)
        page.paint(device, report)
    data = bytes(buffer.data().data())
    if suffix == ".pdf":
        # Qt 6.8.0 does not close the dictionary of the document's details. The repair keeps every offset.
        data = data.replace(b"/Trapped /False\n2\nendobj", b"/Trapped /False>>\nendobj", 1)
    with replacing(path) as file:
        file.write(data)


def render_image(contents: PictureContents, options: picture.PictureOptions, report: Report) -> QImage:
    page = _PicturePage(contents, options, PaintTarget.BITMAP)
    # With an alpha channel Qt draws text in plain grey, without the coloured fringes that suit only a screen.
    image = QImage(*page.sheet.pixels, QImage.Format.Format_ARGB32_Premultiplied)
    if image.isNull():
        raise MemoryError
    image.fill(0)
    page.paint(image, report)
    image.convertTo(QImage.Format.Format_RGB32)
    image.setDotsPerMeterX(round(page.sheet.dpi / _METRES_PER_INCH))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def render_preview(
    contents: PictureContents, options: picture.PictureOptions, room: QSize
) -> tuple[QImage, picture.PictureLayout]:
    page = _PicturePage(contents, options, PaintTarget.VECTOR)
    size = page.size.scaled(QSizeF(room), Qt.AspectRatioMode.KeepAspectRatio).toSize().expandedTo(QSize(1, 1))
    image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    page.paint_style = page.paint_style._replace(target=PaintTarget.BITMAP, density=size.width() / page.size.width())
    page.paint(image, lambda done, total: None)
    return image, page.sheet


def _labelled(axis: Axis, label: str | None) -> Axis:
    return axis if label is None else axis._replace(label=label, is_label_final=True)


class _PicturePage:
    def __init__(self, contents: PictureContents, options: picture.PictureOptions, target: PaintTarget) -> None:
        charts, self._headers, rows = contents
        is_bitmap = target is PaintTarget.BITMAP
        # Raises PictureTooLarge before any figure is made.
        picture.plan(len(rows or charts), options, lambda width: 0, is_bitmap, bool(rows))
        if len(charts) == 1 and options.size is None and (size := getattr(charts[0].make().scene, "size", None)):
            # A text or a table is saved at its full size.
            dpi = options.dpi or 192
            zoom = dpi / 96
            width, height = size.width() + 32, max(size.height() + 90, 210)
            options = options._replace(size=(round(max(width, 400) * zoom), round(height * zoom)), dpi=dpi)
        self._charts, self._options = charts, options
        self._title_height = _TITLE_HEIGHT if options.title and len(charts) > 1 else 0
        self._headroom = 0
        self._legend = Legend(map(self._make_and_measure, charts), options)
        plan = partial(
            picture.plan,
            len(rows or charts),
            options,
            self._height_besides_charts,
            is_bitmap,
            bool(rows),
            self._headroom,
        )
        self._legend.move_below_if_wide(plan().cell[0])
        self.sheet = plan()
        self._rows = rows or [self.sheet.columns] * math.ceil(len(charts) / self.sheet.columns)
        self.size = QSizeF(*self.sheet.pixels) / self.sheet.zoom
        self.inches = QSizeF(*self.sheet.pixels) / self.sheet.dpi
        density = min(self.sheet.zoom, 4) if is_bitmap else _VECTOR_DENSITY
        self.paint_style = PaintStyle(DARK if options.dark else LIGHT, target, density, width=1.4)

    def _make_and_measure(self, chart: SavedChart) -> Figure:
        """Makes the figure, and reserves room for its subtitle and notes."""
        figure = chart.make()
        remarks = len(figure.notes) + 1 if figure.subtitle else len(figure.notes)
        self._headroom = max(self._headroom, _REMARK_HEIGHT * remarks)
        return figure

    def _height_besides_charts(self, width: float) -> float:
        return self._title_height + self._legend.height(width) + sum(header.height(width) for header in self._headers)

    def paint(self, device: QPaintDevice, report: Report) -> None:
        height, done = self.sheet.cell[1], 0
        with QPainter(device) as painter:
            painter.scale(device.width() / self.size.width(), device.height() / self.size.height())
            painter.fillRect(QRectF(QPointF(0, 0), self.size), QColor(self.paint_style.theme.card))
            top, legend_width = float(self._title_height), self._legend.side_width(self.size.width())
            if top:
                self._paint_title(painter, QRectF(0, 0, self.size.width(), top), self._options.title or "", 16)
            for header in self._headers:
                area = QRectF(0, top, self.size.width(), header.height(self.size.width()))
                header.paint(painter, area, self.paint_style)
                top = area.bottom()
            if legend_width:
                beside = QRectF(
                    self.size.width() - legend_width - 4, top + 40, legend_width, len(self._rows) * height - 40
                )
                self._legend.paint_within(painter, beside, self.paint_style)
            for columns in self._rows:
                width = (self.size.width() - legend_width) / columns
                for column, chart in enumerate(self._charts[done : done + columns]):
                    self._paint_chart(painter, QRectF(column * width, top, width, height), chart, is_first=done == 0)
                    done += 1
                    report(done, len(self._charts))
                top += height
            self._legend.paint_below(
                painter, QRectF(0, top, self.size.width(), self.size.height() - top), self.paint_style
            )

    def _paint_chart(self, painter: QPainter, cell: QRectF, chart: SavedChart, is_first: bool) -> None:
        figure, options = chart.make(), self._options
        figure = figure._replace(x=_labelled(figure.x, options.x_label), y=_labelled(figure.y, options.y_label))
        if self._legend.place is picture.LegendPlace.NONE:
            figure = figure._replace(has_legend=False)
        title = figure.title if options.title is None or len(self._charts) > 1 else options.title
        if title:
            self._paint_title(painter, cell, title, 14)
        area = cell.adjusted(10, _TITLE_HEIGHT if title else 2, -14, -8)
        frame = finish(paint_plot(painter, area, figure, chart.view, self.paint_style))
        box = frame.box
        if is_first and self._legend.place.startswith(("inside", "upper", "lower")):
            inside = QRectF(QPointF(box.left + 4, box.top), QPointF(box.right, box.bottom - 3))
            self._legend.paint_within(
                painter,
                inside,
                self.paint_style,
                (shape for layer in figure.layers for shape in layer.shapes(figure.frame_for(layer, frame))),
            )

    def _paint_title(self, painter: QPainter, area: QRectF, text: str, size: int) -> None:
        painter.setFont(chart_font(self.paint_style.target, size, bold=True))
        painter.setPen(QColor(self.paint_style.theme.text))
        metrics = QFontMetricsF(painter.font())
        text = fitted(text, metrics, area.width() - 28)
        painter.drawText(QPointF(area.center().x() - metrics.horizontalAdvance(text) / 2, area.top() + 24), text)


def _svg_device(buffer: QBuffer, page: _PicturePage) -> QPaintDevice:
    from PySide6.QtSvg import QSvgGenerator

    device = QSvgGenerator()
    device.setOutputDevice(buffer)
    device.setResolution(round(page.sheet.dpi))
    device.setSize(QSize(*page.sheet.pixels))
    device.setViewBox(QRectF(0, 0, *page.sheet.pixels))
    device.setTitle("")
    device.setDescription("")
    return device


def _pdf_device(buffer: QBuffer, page: _PicturePage) -> QPaintDevice:
    device = QPdfWriter(buffer)
    device.setCreator("tbdesk")
    device.setPageSize(QPageSize(page.inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
    device.setPageMargins(QMarginsF())
    return device
