"""The verdict, the pipeline and the charts of each profile, for a report."""

from collections.abc import Iterator

from tbdesk.charts.board import Board, Section, SectionLayout
from tbdesk.console.reporting import (
    ReportBlock,
    ReportCell,
    ReportPart,
    ReportRequest,
    ReportTable,
    ReportVerdict,
    board_grids,
)
from tbdesk.features.profiles.analysis.bottleneck import peers
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.panels import PROFILE_PANELS
from tbdesk.features.profiles.figures.tree import op_cards
from tbdesk.features.profiles.model import Profile
from tbdesk.features.profiles.plot import shown_device

_MAX_PROFILES = 8
_TITLES = {"device-queue": "Device queue", "pipeline": "Pipeline", "cpu": "Utilization"}


def report_parts(request: ReportRequest) -> Iterator[ReportPart]:
    plot = request.without_chart_flags(["relative", "step", "index", "batch"])
    profiles = [one for one in plot.snapshot.of(Profile) if one.devices and plot.matches_runs(one.name)]
    # Devices that trained together may have a folder each. They are one part.
    trainings = dict.fromkeys(tuple(dict.fromkeys(owner for owner, _ in peers(profiles, one))) for one in profiles)
    for training in request.first(list(trainings), _MAX_PROFILES, "profiles"):
        shown = shown_device(plot, list(training))
        blocks: list[ReportBlock] = [ReportVerdict(*shown.verdict_texts(len(shown.all_devices) > 1))]
        if len(shown.all_devices) > 1:
            rows = [(str(one.device.id), one.verdict.sentence) for one in shown.all_devices]
            blocks.append(ReportTable("Devices", ("Device", "Verdict"), rows))
        blocks += _op_table(shown)
        drawn: set[str] = set()
        for panel, title in _TITLES.items():
            charts = PROFILE_PANELS[panel].charts(shown if panel == "device-queue" else shown.without_queue_options())
            charts = {name: make for name, make in charts.items() if name not in drawn}  # Panels share some charts.
            drawn.update(charts)
            layout = SectionLayout(2, 240, 260)
            blocks += board_grids(Board([Section(title, charts, layout)]), request, panel, is_linked=True)
        yield ReportPart("Input pipeline", blocks, training[0].name)


def _op_table(shown: ShownDevice) -> list[ReportTable]:
    """The window's diagram, with a row for each op in the order of flow."""
    cards = op_cards(shown.diagnosis)
    rows: list[list[str | ReportCell]] = []
    for card in cards[:-1]:
        name = ReportCell(f"{card.title} (bottleneck)", is_bold=True) if card.is_bottleneck else card.title
        details, cpu, queue = card.lines
        consumer = "" if card.feeds is None else cards[card.feeds].title
        rows.append([name, details, cpu.removeprefix("CPU "), queue.removeprefix("queue "), consumer])
    return [ReportTable("Ops", ("Op", "Details", "CPU", "Output queue", "Feeds"), rows)] if rows else []
