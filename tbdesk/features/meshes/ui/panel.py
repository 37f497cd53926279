"""The Meshes panel."""

from dataclasses import replace
from functools import partial
from typing import BinaryIO

from PySide6.QtWidgets import QMenu

from tbdesk.charts.camera import SceneBounds
from tbdesk.charts.cards import MediaCard
from tbdesk.charts.figure import Figure
from tbdesk.features.meshes.availability import MESHES
from tbdesk.features.meshes.options import MeshOptions
from tbdesk.features.meshes.ply import write_ply
from tbdesk.features.meshes.rendering.thinning import thinned
from tbdesk.features.meshes.samples import StepCalls, calls_at, common_bounds, read_sample
from tbdesk.features.meshes.ui.pictures import MeshPictures, ShownMesh
from tbdesk.features.meshes.ui.saved import mesh_contents
from tbdesk.features.meshes.ui.scene import mesh_figure
from tbdesk.storage.output import replacing, safe_name
from tbdesk.ui import widgets
from tbdesk.ui.charts.camera_chart import CameraChart
from tbdesk.ui.charts.exports import DataWriter, choose_file, write_in_background
from tbdesk.ui.charts.saving import PictureContents, Report
from tbdesk.ui.context import PanelContext
from tbdesk.ui.media_fetcher import LoadedMedia, MediaRequest
from tbdesk.ui.panels.card_controller import CardController
from tbdesk.ui.panels.card_panel import CardPanel
from tbdesk.ui.panels.panel import PaletteEntry
from tbdesk.ui.value_chooser import add_choices
from tbdesk.workspace.charts import Camera, UpAxis

_UP_NAMES = {UpAxis.Y: "Y", UpAxis.Z: "Z", UpAxis.MINUS_Y: "−Y (Y Points Down)"}
_SIDES = {"&Front": Camera(0, 0), "&Right": Camera(90, 0), "&Top": Camera(0, 90)}


class MeshesPanel(CardPanel):
    """The charts of a tag share one camera, and are fitted together."""

    def __init__(self, context: PanelContext) -> None:
        change = context.options.change
        sample = widgets.chooser("Which mesh of the batch to show", lambda index: change(sample=index), 10)
        more = widgets.menu_button("More", self._fill_more_menu)
        super().__init__(
            context, "meshes", lambda panel, is_ready: CardController(panel, MESHES, is_ready), [sample, more]
        )
        self.sample = sample
        self.pictures = MeshPictures(self.group)
        self._shown: dict[str, ShownMesh] = {}
        self.grid.chart_class = CameraChart
        self.grid.add_to_menu = self._fill_menu
        self.group.view_key = self._tag_of
        self.pictures.finished.connect(self._redraw)
        self.controller.changed.connect(self._release_hidden)
        context.options.changed.connect(self._show_options)
        self._show_options()

    def is_up_to_date(self) -> bool:
        return super().is_up_to_date() and self.pictures.idle

    def loaded(self, key: str) -> LoadedMedia | None:
        self._release_hidden()
        card, sample = self.controller.cards.by_title[key], self.context.options.get().sample
        logged = calls_at(card.entries[0].track, self.context.linked.step)
        # A wall time may be NaN, which is not equal to itself, so the key has the points as text.
        inputs = key, card.entries[0].slot, repr(logged.calls[-1]), sample
        loaded = self.controller.fetcher.get(key, MediaRequest(inputs, partial(self._load, card, logged, sample)))
        if loaded and loaded.data and self._shown.get(key) is not loaded.data:
            self._take(card, loaded.data)
        return loaded

    def contents(self, keys: list[str]) -> PictureContents:
        cards = [self.controller.cards.by_title[key] for key in keys]
        views = {card.tag: self.group.view(card.title) for card in cards}
        return mesh_contents(cards, self.context.linked.step, self.context.options.get(), views.__getitem__, [])

    def data_writer(self, keys: list[str]) -> DataWriter:
        names = {run.key: run.name for run in self.context.snapshot.runs}
        entries = [self.controller.cards.by_title[key].entries[0] for key in keys]
        cursor, sample = self.context.linked.step, self.context.options.get().sample

        def write(suffix: str, file: BinaryIO, report: Report) -> None:
            from tbdesk.features.meshes.frames import vertices_frame
            from tbdesk.tables.frames import write_frame

            chosen = [(names[entry.key], entry.track) for entry in entries]
            write_frame(vertices_frame(chosen, cursor, sample), suffix, file)

        return write

    def palette_entries(self) -> list[PaletteEntry]:
        key = self.grid.target or next(iter(self._shown), None)
        saving = [PaletteEntry("Save Mesh as PLY…", MESHES.title, partial(self.save_ply, key))] if key else []
        return [*super().palette_entries(), *saving]

    def save_ply(self, key: str) -> None:
        def write(shown: ShownMesh) -> None:
            with replacing(path) as file:
                write_ply(shown.whole, file)

        if (shown := self._shown.get(key)) is None or shown.facts.bounds is None:
            self.context.notify("There is no mesh to save.")
        elif path := choose_file(
            self, "Save Mesh", "", safe_name(f"{key} step {shown.facts.step}"), {"PLY (*.ply)": ".ply"}
        ):
            write_in_background(self, self.context, path, partial(write, shown))

    def _tag_of(self, key: str) -> str:
        card = self.controller.cards.by_title.get(key)
        return card.tag if card else key

    def _bounds_of(self, tag: str) -> SceneBounds | None:
        return common_bounds(shown.facts for key, shown in self._shown.items() if self._tag_of(key) == tag)

    def _load(self, card: MediaCard, logged: StepCalls, sample: int, earlier: LoadedMedia | None) -> LoadedMedia:
        """Runs on another thread."""
        mesh, facts = read_sample(logged, sample)
        shown = ShownMesh(mesh, thinned(mesh), facts)
        return LoadedMedia(partial(self._figure, card, shown), 1000 + 2 * mesh.nbytes, shown)

    def _figure(self, card: MediaCard, shown: ShownMesh, cursor: int | None, options: MeshOptions) -> Figure:
        draw = partial(self.pictures.draw, card.title, shown)
        bounds = self._bounds_of(card.tag) or shown.facts.bounds
        return mesh_figure(card.title, shown.facts, draw, bounds, card.entries[0].slot, options)

    def _take(self, card: MediaCard, shown: ShownMesh) -> None:
        self._shown[card.title] = shown
        run_key, facts = card.entries[0].key, shown.facts
        # TensorFlow writes a mesh in several records, and the rest may be on its way.
        if facts.is_complete or run_key not in self.context.snapshot.live:
            self.context.report_problems((run_key, card.tag, facts.step), facts.problems)
        self._show_options()
        self._refit(card.tag, card.title)

    def _refit(self, tag: str, except_key: str = "") -> None:
        """Redraws the charts of a tag, whose common bounds may have changed."""
        for key in self._shown:
            if key != except_key and self._tag_of(key) == tag:
                self._redraw(key)

    def _release_hidden(self) -> None:
        self.pictures.keep_only(self.grid.charts)
        for key in self._shown.keys() - self.grid.charts:
            del self._shown[key]
            self._refit(self._tag_of(key))

    def _show_options(self) -> None:
        options: MeshOptions = self.context.options.get()
        samples = max([1, *(shown.facts.samples for shown in self._shown.values())])
        if samples != self.sample.count():
            widgets.offer(self.sample, [f"Sample {number + 1:,}" for number in range(samples)], 0)
        self.sample.setCurrentIndex(min(options.sample, samples - 1))
        self.sample.setVisible(samples > 1)

    def _fill_more_menu(self, menu: QMenu) -> None:
        options, change = self.context.options.get(), self.context.options.change
        widgets.add_switch(menu, "Show the &Edges of Faces", options.edges, lambda is_on: change(edges=is_on))
        add_choices(menu, "Axis That Points &Up", _UP_NAMES, options.up, lambda axis: change(up=axis))

    def _fill_menu(self, key: str, menu: QMenu) -> None:
        def look_from(side: Camera) -> None:
            view = self.group.view(key)
            camera = replace(view.camera or side, azimuth=side.azimuth, elevation=side.elevation)
            self.group.set_view(key, replace(view, camera=camera))

        sides = menu.addMenu("&Look From")
        for name, side in _SIDES.items():
            sides.addAction(name, partial(look_from, side))
        menu.addAction("Save &Mesh as PLY…", partial(self.save_ply, key))
