"""Charts as a PNG, SVG or PDF, for the window and the command line alike. Any thread may call this."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QGuiApplication,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)

from tbdesk.charts import picture
from tbdesk.charts.facet_layout import FacetGrid
from tbdesk.charts.page_layout import ChartNeeds, PictureLayout, plan
from tbdesk.charts.preset_height import readable_layout
from tbdesk.model.math_text import formatted
from tbdesk.storage.output import replacing
from tbdesk.tables.files import suffix_of
from tbdesk.ui.charts.facet_sheet import FacetSheet
from tbdesk.ui.charts.inner_legend import InnerLegend, find_inner_place
from tbdesk.ui.charts.legend import Legend
from tbdesk.ui.charts.page_charts import TITLE_HEIGHT, PageChart, paint_title, take_common_entries, take_common_notes
from tbdesk.ui.charts.page_charts import SavedChart as SavedChart
from tbdesk.ui.charts.pens import PaintStyle, PaintTarget
from tbdesk.ui.requirements import FONT_PACKAGE, install_hint
from tbdesk.ui.theme import DARK, LIGHT, choose_font

Report = Callable[[int, int], None]
"""Reports progress: the amount done, and the total."""

_VECTOR_DENSITY = 3  # Lines in a vector file are reduced as for print, which keeps it small at any number of points.
_METRES_PER_INCH = 0.0254


class Header(Protocol):
    """Something drawn above the charts of a sheet."""

    def height(self, width: float) -> float: ...

    def paint(self, painter: QPainter, area: QRectF, paint_style: PaintStyle) -> None: ...


class PictureContents(NamedTuple):
    charts: Sequence[SavedChart]
    headers: Sequence[Header] = ()
    rows: Sequence[int] = ()
    """How many charts share each row of a stack. By default they form a grid."""
    facets: FacetGrid | None = None


def start_without_display() -> None:
    """Call from the main thread, if no window has started Qt."""
    if QGuiApplication.instance() is None:
        # The offscreen platform finds no fonts on Windows and macOS, which need no display anyway.
        arguments = [] if sys.platform in ("win32", "darwin") else ["-platform", "offscreen"]
        QGuiApplication(["tbdesk", *arguments])
        choose_font()
    if not QFontDatabase.families():
        raise OSError(f"no font is installed for the labels. {install_hint([FONT_PACKAGE])}")


def save_picture(
    contents: PictureContents, options: picture.PictureOptions, path: str, report: Report
) -> PictureLayout:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    suffix = suffix_of(path)
    page = _PicturePage(contents, options, PaintTarget.BITMAP if suffix == ".png" else PaintTarget.VECTOR)
    if suffix == ".png":
        writer = QImageWriter(buffer, b"png")
        if not writer.write(_image_of(page, report)):
            raise OSError(writer.errorString())
    else:
        page.paint(_svg_device(buffer, page) if suffix == ".svg" else _pdf_device(buffer, page), report)
    data = bytes(buffer.data().data())
    if suffix == ".pdf":
        # Qt 6.8.0 does not close the dictionary of the document's details. The repair keeps every offset.
        data = data.replace(b"/Trapped /False\n2\nendobj", b"/Trapped /False>>\nendobj", 1)
    with replacing(path) as file:
        file.write(data)
    return page.sheet


def render_image(contents: PictureContents, options: picture.PictureOptions, report: Report) -> QImage:
    return _image_of(_PicturePage(contents, options, PaintTarget.BITMAP), report)


def _image_of(page: "_PicturePage", report: Report) -> QImage:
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
) -> tuple[QImage, PictureLayout]:
    page = _PicturePage(contents, options, PaintTarget.VECTOR)
    size = page.size.scaled(QSizeF(room), Qt.AspectRatioMode.KeepAspectRatio).toSize().expandedTo(QSize(1, 1))
    image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    page.paint_style = page.paint_style._replace(target=PaintTarget.BITMAP, density=size.width() / page.size.width())
    page.paint(image, lambda done, total: None)
    return image, page.sheet


class _PicturePage:
    def __init__(self, contents: PictureContents, options: picture.PictureOptions, target: PaintTarget) -> None:
        charts, self._headers, self._rows, facets = contents
        if options.columns:  # The charts of a stack form a grid instead.
            self._rows = ()
        is_bitmap = target is PaintTarget.BITMAP
        # A picture that is clearly too large is refused before any figure is made.
        picture.check_count(len(charts))
        if is_bitmap and not facets:
            rough = options.size or plan([ChartNeeds()] * len(charts), self._rows, options, lambda _: (0, 0)).pixels
            picture.check_pixels(*rough)
        if len(charts) == 1 and options.size is None and (size := getattr(charts[0].make().scene, "size", None)):
            # A text or a table is saved at its full size.
            dpi = options.dpi or 192
            zoom = dpi / 96
            width, height = size.width() + 32, max(size.height() + 90, 210)
            options = options._replace(size=(round(max(width, 400) * zoom), round(height * zoom)), dpi=dpi)
        options = options._replace(title=options.title and formatted(options.title))
        self._title = options.title if options.title and len(charts) > 1 else ""
        self._legend = Legend(options)
        self._facets = FacetSheet(charts, facets, options, self._legend) if facets else None
        self.sheet = self._facets.lay_out(self._surround) if self._facets else self._lay_out(charts, options)
        if is_bitmap:
            picture.check_pixels(*self.sheet.pixels)
        self.size = QSizeF(*self.sheet.pixels) / self.sheet.zoom
        self.inches = QSizeF(*self.sheet.pixels) / self.sheet.dpi
        density = min(self.sheet.zoom, 4) if is_bitmap else _VECTOR_DENSITY
        self.paint_style = PaintStyle(DARK if options.dark else LIGHT, target, density, width=1.4)

    def _lay_out(self, charts: Sequence[SavedChart], options: picture.PictureOptions) -> PictureLayout:
        self._charts = [self._measured(chart, options, len(charts)) for chart in charts]
        plots = [chart for chart in self._charts if not chart.is_diagram]
        self._legend.complete(take_common_entries(plots), take_common_notes(plots))
        smallest_share = min(chart.share for chart in charts)
        needs = [chart.needs(smallest_share) for chart in self._charts]

        def lay_out() -> PictureLayout:
            return readable_layout(options, lambda tried: plan(needs, self._rows, tried, self._surround))

        self.sheet = lay_out()
        self._inner_legend = self._find_inner_legend() if self._legend.is_inside else None
        if self._legend.is_inside and self._inner_legend is None:
            self._legend.place = picture.LegendPlace.BELOW
            return lay_out()
        return self.sheet

    def _measured(self, chart: SavedChart, options: picture.PictureOptions, count: int) -> PageChart:
        figure = chart.make()
        self._legend.add(figure)
        return PageChart(chart, figure, options, count, in_stack=bool(self._rows))

    def _find_inner_legend(self) -> InnerLegend | None:
        """The result is measured from the top of the room for the charts."""
        shapes, wanted = self._legend.inner_shapes(), self._legend.place
        return find_inner_place(self._charts[0], self.sheet.places[0], self._margins()[0], shapes, wanted)

    def _surround(self, width: float) -> tuple[float, float]:
        above = sum(header.height(width) for header in self._headers) + (TITLE_HEIGHT if self._title else 0)
        return self._legend.side_width(width), above + self._legend.height(width)

    def paint(self, device: QPaintDevice, report: Report) -> None:
        width, paint_style = self.size.width(), self.paint_style
        with QPainter(device) as painter:
            painter.scale(device.width() / width, device.height() / self.size.height())
            painter.fillRect(QRectF(QPointF(0, 0), self.size), QColor(paint_style.theme.card))
            area = QRectF(0, 0, width, TITLE_HEIGHT if self._title else 0)
            paint_title(painter, area, self._title, 16, paint_style)
            for header in self._headers:
                area = QRectF(0, area.bottom(), width, header.height(width))
                header.paint(painter, area, paint_style)
            area = QRectF(0, area.bottom(), width, self.sheet.charts_height)
            if legend_width := self._legend.side_width(width):
                self._legend.paint_within(painter, area.adjusted(width - legend_width - 4, 40, -4, 0), paint_style)
            painter.save()
            painter.translate(0, area.top())
            if self._facets:
                self._facets.paint(painter, self.sheet, paint_style, report)
            else:
                self._paint_charts(painter, report)
            painter.restore()
            self._legend.paint_below(
                painter, QRectF(area.bottomLeft(), QPointF(width, self.size.height())), paint_style
            )

    def _paint_charts(self, painter: QPainter, report: Report) -> None:
        for index, (chart, place, margin) in enumerate(
            zip(self._charts, self.sheet.places, self._margins(), strict=True)
        ):
            chart.paint(painter, place, margin, self.paint_style)
            report(index + 1, len(self._charts))
        if self._inner_legend:
            self._legend.paint_inside(painter, self._inner_legend, self.paint_style)

    def _margins(self) -> list[float]:
        """Returns the room left of each plot. In a stack, plots that share an axis start at the same x."""
        if not self._rows:
            return [0.0] * len(self._charts)
        margins = [0.0] * len(self._charts)
        waiting: defaultdict[float, dict[int, float]] = defaultdict(dict)  # For each column, since its last x label.
        for index, (chart, place) in enumerate(zip(self._charts, self.sheet.places, strict=True)):
            waiting[place.left][index] = chart.left_margin(place.width, place.plot_height)
            if place.has_x_label:
                sharing = waiting.pop(place.left)
                widest = max(sharing.values())
                for member in sharing:
                    margins[member] = widest
        return margins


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
