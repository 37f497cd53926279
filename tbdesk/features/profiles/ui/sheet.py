"""A profile as a saved picture: its verdict, optionally its op tree, and charts."""

from collections.abc import Callable

from tbdesk.charts.board import Charts
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.tree import op_cards
from tbdesk.features.profiles.ui.diagram import PipelineDiagram
from tbdesk.ui.charts.board_sheet import saved_chart
from tbdesk.ui.charts.headers import TextHeader
from tbdesk.ui.charts.saving import Header, PictureContents
from tbdesk.workspace.charts import ChartView

_MAIN_SHARE = 600


def profile_contents(
    shown: ShownDevice, charts: Charts, view_of: Callable[[str], ChartView], with_tree: bool
) -> PictureContents:
    diagnosis = shown.diagnosis
    cards = op_cards(diagnosis) if with_tree else []
    headers: list[Header] = [
        TextHeader(f"Device {diagnosis.device.id}. {diagnosis.verdict.sentence} {shown.caveat}".strip())
    ]
    if cards:
        headers.append(PipelineDiagram(cards))
    saved = [saved_chart(make, view_of(title)) for title, make in charts.items()]
    if not cards:  # Otherwise the tree is the main part.
        saved[0] = saved[0]._replace(share=_MAIN_SHARE)
    return PictureContents(saved, headers, [1] * len(saved))
