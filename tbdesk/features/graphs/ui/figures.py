"""A graph as a Figure, for the window and for saved pictures."""

from collections.abc import Callable, Sequence
from functools import cache

from tbdesk.charts.figure import Figure
from tbdesk.features.graphs.drawing import GraphDrawing
from tbdesk.features.graphs.sources import GraphSource
from tbdesk.features.graphs.ui.scene import GraphScene
from tbdesk.model.media import MediaError
from tbdesk.ui.charts.placeholder import Placeholder, error_message_for, scene_figure
from tbdesk.ui.charts.saving import PictureContents, SavedChart
from tbdesk.workspace.charts import ChartView

_ROOM_ON_A_SHEET = (300, 460)


def graph_figure(drawing: GraphDrawing) -> Figure:
    subtitle = drawing.subtitle
    if drawing.marks.traced is not None and (part := drawing.outline.find(drawing.choices.selected)):
        subtitle += f" · Blue: the path to {part.label}"
    notes = list(drawing.notes)
    if path := drawing.graph.bad_path:
        notes.append(f"Red: the path of the first NaN or ∞, from {path.origin}.")
    if drawing.graph.guesses:
        notes.append("Dashed lines are guesses: a dump does not record a function’s inputs and outputs.")
    return scene_figure(drawing.source.title, GraphScene(drawing.diagram, drawing.marks), subtitle, tuple(notes))


def failure_figure(source: GraphSource, error: MediaError) -> Figure:
    subtitle = f"Step {source.point.step:,}" if source.point else ""
    message = error_message_for(source.point, error) if source.point else f"Cannot be shown: {error}"
    return scene_figure(source.title, Placeholder(message), subtitle)


def graph_sheet(charts: Sequence[tuple[Callable[[], Figure], ChartView]]) -> PictureContents:
    """A lone graph is saved at its own size. Several get more room than charts do."""
    if len(charts) == 1:
        return PictureContents([SavedChart(cache(make), view) for make, view in charts])
    return PictureContents([SavedChart(make, view, diagram_size=_ROOM_ON_A_SHEET) for make, view in charts])
