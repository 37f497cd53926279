"""The charts of a saved picture, for the window and the command line alike."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from tbdesk.charts.camera import SceneBounds, SceneProjection
from tbdesk.charts.cards import MediaCard
from tbdesk.charts.figure import Figure
from tbdesk.features.meshes.options import MeshOptions
from tbdesk.features.meshes.rendering.picture import MeshLook, MeshPicture, render_whole
from tbdesk.features.meshes.samples import MeshFacts, calls_at, common_bounds, read_sample
from tbdesk.features.meshes.ui.scene import mesh_figure
from tbdesk.model.meshes import Mesh
from tbdesk.model.pausing import Pausable
from tbdesk.model.problem import Problem
from tbdesk.ui.charts.saving import PictureContents, SavedChart
from tbdesk.workspace.charts import ChartView


def mesh_contents(
    cards: Sequence[MediaCard],
    cursor: int | None,
    options: MeshOptions,
    view_of_tag: Callable[[str], ChartView],
    problems: list[Problem],
) -> PictureContents:
    """Nothing is read until the picture is made, which adds to `problems`. One mesh is in memory at a time."""
    by_title = {card.title: card for card in cards}

    def read(title: str) -> tuple[Mesh, MeshFacts]:
        return read_sample(calls_at(by_title[title].entries[0].track, cursor), options.sample)

    @cache
    def facts_of(title: str) -> MeshFacts:
        facts = read(title)[1]
        problems.extend(facts.problems)
        return facts

    @cache
    def bounds_of(tag: str) -> SceneBounds | None:
        return common_bounds(facts_of(card.title) for card in cards if card.tag == tag)

    def draw(
        title: str, projection: SceneProjection, look: MeshLook, density: float
    ) -> Pausable[tuple[MeshPicture, str]]:
        return render_whole(read(title)[0], projection, look, density)

    def figure(card: MediaCard) -> Figure:
        title, slot = card.title, card.entries[0].slot
        return mesh_figure(title, facts_of(title), partial(draw, title), bounds_of(card.tag), slot, options)

    return PictureContents([SavedChart(partial(figure, card), view_of_tag(card.tag)) for card in cards])
