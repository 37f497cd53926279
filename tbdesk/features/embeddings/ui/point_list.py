"""The list beside the chart: the search's matches, the points in the lasso, or a point's neighbours."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QWidget

from tbdesk.charts.numbers import value_text
from tbdesk.features.embeddings.options import Distance, EmbeddingOptions
from tbdesk.features.embeddings.ui.scene import CloudScene
from tbdesk.model.text import printable
from tbdesk.ui import widgets
from tbdesk.ui.keys import with_key_names
from tbdesk.ui.models.rows import LEFT, RIGHT, Role, RowsModel
from tbdesk.ui.options import OptionsHandle
from tbdesk.ui.screen_reader import announce
from tbdesk.ui.value_chooser import ValueChooser

_DISTANCES = {Distance.COSINE: "Cosine distance", Distance.EUCLIDEAN: "Euclidean distance"}
_MAX_ROWS = 1000
_MAX_NAME_LENGTH = 200
_ICON_SIZE = QSize(22, 22)
_CELL_PADDING = 26
_HINT = with_key_names("Click a point to list its nearest neighbours. Ctrl+drag around points to select them.")


class _PointsModel(RowsModel[int]):
    HEADERS = (("Label", LEFT), ("Point", RIGHT), ("Distance", RIGHT))

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.scene: CloudScene | None = None
        self.distances: dict[int, float] = {}

    def cell(self, row: int, column: int, role: int) -> Any:
        if self.scene is None:
            return None
        cloud, sprites = self.scene.cloud, self.scene.sprites
        if role == Role.DisplayRole:
            distance = value_text(self.distances[row], 3) if row in self.distances else ""
            return (printable(cloud.name_of(row)[:_MAX_NAME_LENGTH]), f"{row:,}", distance)[column]
        if role == Role.ToolTipRole:
            facts = (f"{name}: {texts[row]}" for name, texts in cloud.source.points.labels.items())
            return widgets.tooltip("\n".join([f"Point {row:,}", *facts]))
        if role == Role.DecorationRole and column == 0 and sprites and row < sprites.capacity:
            sprite = sprites.image.copy(sprites.cell(row).toRect())
            return sprite.scaled(_ICON_SIZE, Qt.AspectRatioMode.KeepAspectRatio)
        return None


class PointList(QWidget):
    def __init__(self, options: OptionsHandle, search: Callable[[str], None], clear: Callable[[], None]) -> None:
        super().__init__()
        self.search = widgets.filter_box("Search labels")
        self.search.setToolTip("Part of a label, or a regular expression. “column:text” searches one column.")
        self.search.textEdited.connect(search)
        self.search.returnPressed.connect(self._enter_list)
        self.heading = widgets.label(role="muted")
        self.heading.setWordWrap(True)
        self.clear = widgets.button("Clear", clear, "link", "Show all points again (Esc)")
        self.distance = ValueChooser[Distance](
            "How to measure the distance between the full vectors", lambda distance: options.change(distance=distance)
        )
        self.model = _PointsModel(self)
        self.table = widgets.list_view("Points. Press Enter to list the nearest neighbours of one.")
        self.table.setProperty("card", True)
        self.table.setModel(self.model)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(2, self._width_of("Distance"))
        for signal in (self.table.clicked, self.table.activated):
            signal.connect(lambda index: options.change(point=self.model.rows[index.row()]))
        top = widgets.row(self.heading, self.clear)
        top.setStretchFactor(self.heading, 1)
        self.setLayout(widgets.column(self.search, top, self.distance, self.table, margins=(0, 8, 12, 12), spacing=8))
        self.setMinimumWidth(210)
        self.show_points(None, options.get())

    def show_points(self, scene: CloudScene | None, options: EmbeddingOptions) -> None:
        cloud = scene.cloud if scene else None
        nearest = cloud.nearest if cloud else None
        points: list[int] = []
        heading = _HINT
        if cloud:
            count = len(cloud.source.points.vectors)
            self.table.horizontalHeader().resizeSection(1, max(map(self._width_of, ("Point", f"{count:,}"))))
            points = list(range(min(count, _MAX_ROWS))) if cloud.marked is None else cloud.marked[:_MAX_ROWS].tolist()
            heading = cloud.marking or _HINT
            if cloud.marked is not None and len(cloud.marked) > _MAX_ROWS:
                heading += f"; the first {_MAX_ROWS:,} are listed"
        is_other_list = points != self.model.rows
        self.model.show_rows([])  # The old rows may not exist in the new scene.
        self.model.scene = scene
        self.model.distances = dict(zip(nearest.points.tolist(), nearest.distances, strict=True)) if nearest else {}
        self.model.show_rows(points)
        if is_other_list:
            self.table.scrollToTop()
        if nearest:
            self.table.selectRow(0)
        # Beside the distances there is little room, so the numbers are shown only where the labels repeat.
        has_own_names = bool(cloud and nearest and len(set(map(cloud.name_of, points))) == len(points))
        self.table.setColumnHidden(1, has_own_names)
        self.table.setColumnHidden(2, nearest is None)
        if cloud and cloud.marking and heading != self.heading.text():
            announce(self.heading, heading)
        self.heading.setText(heading)
        self.clear.setVisible(bool(cloud and cloud.marking))
        self.distance.setVisible(nearest is not None)
        self.distance.offer(_DISTANCES, options.distance)

    def _width_of(self, text: str) -> int:
        return self.fontMetrics().horizontalAdvance(text) + _CELL_PADDING

    def _enter_list(self) -> None:
        self.table.setFocus()
        self.table.selectRow(0)
