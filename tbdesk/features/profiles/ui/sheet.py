"""A profile as a saved picture: its verdict, optionally its op tree, and charts."""

from collections.abc import Callable

from tbdesk.charts.board import Charts
from tbdesk.charts.figure import Axis, Figure
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.tree import op_cards
from tbdesk.features.profiles.ui.diagram import PipelineDiagram
from tbdesk.ui.charts.board_sheet import saved_chart
from tbdesk.ui.charts.headers import TextHeader
from tbdesk.ui.charts.saving import PictureContents, SavedChart
from tbdesk.workspace.charts import ChartView

_MAIN_SHARE = 600
_MAX_DIAGRAM_WIDTH = 860


def profile_contents(
    shown: ShownDevice, charts: Charts, view_of: Callable[[str], ChartView], with_tree: bool
) -> PictureContents:
    diagnosis = shown.diagnosis
    cards = op_cards(diagnosis) if with_tree else []
    verdict = TextHeader(f"Device {diagnosis.device.id}. {diagnosis.verdict.sentence} {shown.caveat}".strip())
    saved = [saved_chart(make, view_of(title)) for title, make in charts.items()]
    saved[0] = saved[0]._replace(share=_MAIN_SHARE)
    if cards:
        saved.insert(0, _diagram_chart(PipelineDiagram(cards)))
    return PictureContents(saved, [verdict], [1] * len(saved))


def _diagram_chart(diagram: PipelineDiagram) -> SavedChart:
    """A long pipeline is drawn smaller, so that it does not shrink the charts too."""
    zoom = min(1, _MAX_DIAGRAM_WIDTH / diagram.size.width())
    size = diagram.size.width() * zoom + 8, diagram.size.height() * zoom + 8
    figure = Figure("", Axis(""), Axis(""), (), scene=diagram)
    return SavedChart(lambda: figure, ChartView(), diagram_size=size)
