"""The Embeddings panel."""

from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np
from PySide6.QtWidgets import QDialog, QMenu, QSizePolicy

from tbdesk.charts.board import Board, Section
from tbdesk.charts.figure import Figure
from tbdesk.features.embeddings.cloud import Indices
from tbdesk.features.embeddings.model import Embedding, chosen_embedding, embeddings_in
from tbdesk.features.embeddings.options import EmbeddingOptions, ProjectionMethod
from tbdesk.features.embeddings.ui.chart import CloudChart
from tbdesk.features.embeddings.ui.computing import CloudComputer
from tbdesk.features.embeddings.ui.point_list import PointList
from tbdesk.features.embeddings.ui.progress import ProjectionProgress
from tbdesk.features.embeddings.ui.scene import CloudScene, cloud_figure
from tbdesk.features.embeddings.ui.tsne_dialog import TsneDialog
from tbdesk.model.pausing import Pausable
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui import widgets
from tbdesk.ui.charts.board_sheet import saved_chart
from tbdesk.ui.charts.exports import DataWriter
from tbdesk.ui.charts.saving import PictureContents, Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.keys import with_key_names
from tbdesk.ui.panels.board_panel import BoardPanel
from tbdesk.ui.panels.panel import PanelAction, PanelActions
from tbdesk.ui.step_bar import StepBar
from tbdesk.ui.value_chooser import ValueChooser
from tbdesk.workspace.charts import ChartView

_PROJECTIONS = {
    (method, dimensions): f"{name}, {dimensions}D"
    for method, name in ((ProjectionMethod.PCA, "PCA"), (ProjectionMethod.TSNE, "t-SNE"))
    for dimensions in (2, 3)
}


class EmbeddingsPanel(BoardPanel):
    follows_step = True

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, "embeddings", columns=1)
        self.scene: CloudScene | None = None
        self.lassoed: Indices | None = None
        self._embeddings: list[Embedding] = []
        self._embedding: Embedding | None = None
        self.grid.chart_class = partial(CloudChart, self)
        self.grid.add_to_menu = lambda key, menu: self._fill_menu(menu)
        self.computer = CloudComputer(self)
        self.embedding = widgets.chooser("Embedding", lambda index: self._choose(self._embeddings[index]), 26)
        self.method = ValueChooser("Projection", self._choose_projection)
        self.method.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        change = context.options.change
        self.colour = ValueChooser[str]("Colour by", lambda column: change(colour_by=column), 12)
        self.label = ValueChooser[str]("Label by", lambda column: change(label_by=column), 12)
        self.embedding.setMinimumWidth(90)
        self.lasso = widgets.button(
            "Lasso", lambda: None, tip=with_key_names("Drag around points to select them. Ctrl+drag always does this.")
        )
        self.lasso.setCheckable(True)
        self.points = PointList(context.options, self._search, self.clear_marks)
        self.progress = ProjectionProgress(self._cancel)
        self.step_bar = StepBar(context, lambda: self.computer.projecting.idle and self.computer.styling.idle)
        more = widgets.menu_button("More", self._fill_menu)
        bar = widgets.row(self.embedding, self.method, self.lasso, more, None, self.save, margins=(12, 10, 12, 4))
        columns = widgets.column(self.colour, self.label, margins=(0, 8, 12, 0), spacing=8)
        side = widgets.holder(widgets.column(columns, self.points, self.progress))
        split = widgets.splitter(True, (self.grid, 3), (side, 1), gap=1)
        layout = widgets.column(bar, self.step_bar, split, margins=(0, 1, 0, 0))
        layout.setStretchFactor(split, 1)
        self.setLayout(layout)
        self.computer.ready.connect(self._show_scene)
        self.computer.failed.connect(self._show_message)
        self.computer.progressed.connect(self.progress.show_progress)
        self.computer.projecting.slow_changed.connect(self.progress.setVisible)
        for signal in (context.data_changed, context.options.changed, context.linked.step_changed):
            signal.connect(self.refresh)

    @property
    def _options(self) -> EmbeddingOptions:
        options: EmbeddingOptions = self.context.options.get()
        return options

    def refresh(self) -> None:
        self._embeddings = embeddings_in(self.context.snapshot) if self.is_in_view or self._embedding else []
        options, before = self._options, self._embedding
        names = [embedding.name for embedding in self._embeddings]
        if before and before.name not in names:
            self._embedding = None
            self.computer.forget()
            self._show_message("")
        if not (self.is_in_view and names):
            widgets.offer(self.embedding, names, -1)  # Its entries must always match `_embeddings`.
        if not self.is_in_view:
            return
        if not self._embeddings:
            self._show_message("There are no embeddings.")
            return
        # An embedding that arrives later must not take the place of the one that is being looked at.
        is_kept = before and before.name in names and not options.embedding and not self.context.snapshot.loading
        embedding = self._embedding = chosen_embedding(
            self._embeddings, before.name if before and is_kept else options.embedding
        )
        if before is None or before.name != embedding.name:
            self.lassoed = None
            self._show_message(f"Reading {embedding.name}…")
        widgets.offer(self.embedding, names, names.index(embedding.name))
        self.method.offer(_PROJECTIONS, (options.projection.method, options.projection.dimensions))
        if self.points.search.text() != options.search:
            self.points.search.setText(options.search)
        self.step_bar.show_steps(np.array([step.step for step in embedding.steps], np.int64))
        self.computer.show(embedding, embedding.at(self.context.linked.step), options, self.lassoed)

    def show_source(self, source: Snapshot) -> None:
        embeddings = embeddings_in(source)
        if embeddings and self._embedding and self._embedding.name not in [one.name for one in embeddings]:
            self._choose(chosen_embedding(embeddings, ""))

    def is_lasso_on(self) -> bool:
        return self.lasso.isChecked()

    def choose_point(self, point: int | None) -> None:
        self.context.options.change(point=point)

    def choose_lassoed(self, points: Indices) -> None:
        self.lassoed = points if len(points) else None
        self.choose_point(None)
        self.refresh()

    def clear_marks(self) -> None:
        """Goes back one level: from the neighbours to the lasso, and from that to the search."""
        if self._options.point is not None:
            self.choose_point(None)
        elif self.lassoed is not None:
            self.lassoed = None
            self.refresh()
        else:
            self._search("")

    def contents(self, keys: list[str]) -> PictureContents:
        return PictureContents([saved_chart(self.charts[key], self.group.view(key)) for key in keys])

    def data_writer(self, keys: list[str]) -> DataWriter:
        scene = self.scene

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.embeddings.frames import cloud_frame
            from tbdesk.tables.frames import write_frame

            if scene:
                write_frame(cloud_frame(scene.cloud), suffix, file)

        return write

    def panel_actions(self) -> PanelActions:
        actions = dict(super().panel_actions())
        actions[PanelAction.FIND] = partial(widgets.focus_text, self.points.search)
        if self.scene and self.scene.cloud.marking:
            actions[PanelAction.RESTORE] = self.clear_marks
        return actions

    def ask_for_tsne(self) -> None:
        dialog = TsneDialog(self, self._options.projection)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self.context.options.change(projection=dialog.settings)
        dialog.deleteLater()

    def _fill_menu(self, menu: QMenu) -> None:
        if self.scene and self.scene.cloud.source.step.sprites:
            widgets.add_switch(
                menu, "Show Points as Pictures (Sp&rites)", self._options.shows_sprites, self._show_sprites
            )
        menu.addAction("&t-SNE Settings…", self.ask_for_tsne)

    def _show_sprites(self, is_on: bool) -> None:
        self.context.options.change(shows_sprites=is_on)

    def _choose(self, embedding: Embedding) -> None:
        """t-SNE takes long, so it is not started for an embedding that was only chosen."""
        if not self._embedding or embedding.name != self._embedding.name:
            projection = replace(self._options.projection, method=ProjectionMethod.PCA)
            self.context.options.change(embedding=embedding.name, point=None, projection=projection)

    def _choose_projection(self, projection: tuple[ProjectionMethod, int]) -> None:
        method, dimensions = projection
        self.context.options.change(projection=replace(self._options.projection, method=method, dimensions=dimensions))
        self.group.fit_all()

    def _search(self, text: str) -> None:
        self.lassoed = None
        self.context.options.change(search=text, point=None)

    def _cancel(self) -> None:
        self.computer.cancel()
        if self._options.projection.method is ProjectionMethod.TSNE:
            self.context.options.change(projection=replace(self._options.projection, method=ProjectionMethod.PCA))
            self.group.fit_all()
        else:
            self.computer.forget(keeps_request=True)
            self._show_message("Cancelled. Choose another step, embedding or projection to go on.")

    def _show_message(self, message: str) -> None:
        self.scene = None
        self.show_board(Board(empty_message=message))
        self._show_controls()

    def _show_scene(self, name: str, scene: CloudScene) -> None:
        if self._embedding and self._embedding.name == name:
            self.scene = scene
            self.context.report_problems((name, scene.cloud.source.step.step), scene.problems)
            figure = cloud_figure(name, scene, len(self._embedding.steps) > 1)
            self.show_board(Board([Section("", {name: partial(_made, figure)})]))
            self._show_controls()

    def _show_controls(self) -> None:
        cloud = self.scene.cloud if self.scene else None
        columns = list(cloud.source.points.labels) if cloud else []
        for chooser, verb, without, current in (
            (self.colour, "Colour", "One colour", cloud.colours.column if cloud else ""),
            (self.label, "Label", "No labels", cloud.label_column if cloud else ""),
        ):
            chooser.offer({"": without} | {column: f"{verb}: {column}" for column in columns}, current)
            chooser.setEnabled(bool(columns))
        self.points.show_points(self.scene, self._options)


def _made(figure: Figure, view: ChartView) -> Pausable[Figure]:
    yield from ()
    return figure
