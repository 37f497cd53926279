"""Asks each feature for its parts, and writes them as one file of a limited size."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tbdesk import __version__
from tbdesk.console.messages import CommandError
from tbdesk.console.plotting import PlotRequest
from tbdesk.console.reporting import (
    ReportGrid,
    ReportListing,
    ReportPart,
    ReportRequest,
    ReportTable,
    ReportVerdict,
)
from tbdesk.feature_spec import Feature, readers_of
from tbdesk.loading.session import Session
from tbdesk.model.math_text import formatted
from tbdesk.model.problem import Note, Problem
from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import counted
from tbdesk.report.charts import ChartWriter, as_json
from tbdesk.report.elements import ElementWriter, add, html_of
from tbdesk.report.flags import default_flags
from tbdesk.report.page import page_pieces
from tbdesk.report.page_frame import MAX_LINES, MAX_MESSAGES, about_section, page_frame
from tbdesk.report.paths import PathRemover
from tbdesk.report.styles import LineStyles
from tbdesk.storage.output import replacing
from tbdesk.workspace.runs import Grouping
from tbdesk.workspace.view import View

SUFFIXES = (".html", ".htm")
MAX_BYTES = 9_000_000
"""For charts and text. The rest, up to 10 MB, is for the scripts and the list of problems."""
_MAX_CHART_BYTES = 3_000_000
_MAX_SIDE_CHART_BYTES = 600_000
_MIN_CHART_BYTES = 8_000
_MAX_NAMED_SECTIONS = 10


class ReportOutcome(NamedTuple):
    problems: tuple[Problem, ...]
    """Those of the files that were read only for the report."""
    omissions: list[str]


def write_report(
    features: Sequence[Feature],
    request: PlotRequest,
    path: str,
    progress: Callable[[int, int], None],
    max_bytes: int = MAX_BYTES,
) -> ReportOutcome:
    """Raises CommandError and OSError. If `progress` raises, the work stops and no file is changed.

    The session of `request` must be a new one. The window's belongs to another thread, and keeps its panels' files.
    """
    try:
        builder = _ReportBuilder(request, progress, max_bytes)
        builder.add_features(features)
        read_on_demand = request.session.finish()
    finally:
        request.session.shut_down()
    snapshot = request.snapshot
    problems = tuple(problem for problem in read_on_demand.problems if problem not in snapshot.problems)
    pieces = builder.page([*snapshot.problems, *problems], [*dict.fromkeys((*snapshot.notes, *read_on_demand.notes))])
    with replacing(path) as file:
        for piece in pieces:
            file.write(piece.encode())
        progress(1, 1)
    return ReportOutcome(problems, builder.omissions)


def write_view_report(
    features: Sequence[Feature],
    snapshot: Snapshot,
    view: View,
    path: str,
    progress: Callable[[int, int], None],
    max_bytes: int = MAX_BYTES,
) -> ReportOutcome:
    """Writes what a window shows, as the command does for its workspace."""
    session = Session(readers_of(features))
    request = PlotRequest(session, snapshot, default_flags(features), None, Grouping(), view, has_workspace=True)
    return write_report(features, request, path, progress, max_bytes)


class _ReportBuilder:
    def __init__(self, request: PlotRequest, progress: Callable[[int, int], None], max_bytes: int) -> None:
        self._request = ReportRequest(request, lambda done, total: self._show_progress())
        self._progress = progress
        self._share_done = 0.0
        self._paths = PathRemover(request.snapshot.sources)
        self._styles = LineStyles()
        self._writer = ElementWriter(self._paths, self._styles)
        self._room = max_bytes
        self._sections: list[tuple[str, Element]] = []
        self._lines = self._request.lines
        self._charts: list[str] = []
        self._left_out = Counter[str]()
        """The number of charts that did not fit, by their section."""
        self._points = self._kept_points = 0
        self._has_bars = False

    @property
    def omissions(self) -> list[str]:
        remarks = list(self._request.remarks)
        if self._left_out:
            count, titles = self._left_out.total(), list(filter(None, self._left_out))
            where = ", ".join(titles[:_MAX_NAMED_SECTIONS]) + (", …" if len(titles) > _MAX_NAMED_SECTIONS else "")
            remarks.append(
                f"To keep the file small, {counted(count, 'chart is', 'charts are')} left out"
                f"{f' (of {where})' if where else ''}. A report of fewer tags or runs has room for them."
            )
        if len(self._lines) > MAX_LINES:
            remarks.append(f"Only the first {MAX_LINES:,} of {len(self._lines):,} lines can be switched off.")
        return remarks

    def add_features(self, features: Sequence[Feature]) -> None:
        """Other parts are written at once, so that only one trace at a time is in memory. They get half of the room."""
        snapshot = self._request.plot.snapshot
        specs = [feature.report for feature in features if feature.report and feature.report.has_data(snapshot)]
        specs.sort(key=lambda spec: not spec.comes_first)
        if snapshot.loading or any(source.cancelled for source in snapshot.sources):
            self._request.remarks.append("The logs had not been read to their end when this report was made.")
        others = (panel for feature in features if not feature.report for panel in feature.panels)
        if titles := [panel.title for panel in others if panel.has_data(snapshot)]:
            self._request.remarks.append(f"A report cannot hold these panels of the window: {', '.join(titles)}.")
        main_parts: list[tuple[ReportPart, Element]] = []
        reserved = self._room // 2
        self._room -= reserved
        for index, spec in enumerate(specs):
            self._share_done = index / len(specs) / 2
            self._show_progress()
            for part in spec.parts(self._request):
                section = Element("section")
                if part.is_main:
                    self._sections.insert(len(main_parts), (part.title, section))
                    main_parts.append((part, section))
                else:
                    self._sections.append((part.title, section))
                    self._add_part(part, section)
        if not self._sections:
            flags = self._request.plot.flags
            raise CommandError("found nothing to report" + (" that matches --runs" if flags.runs else ""))
        self._room += reserved - sum(len(line.label) + 200 for line in list(self._lines.values())[:MAX_LINES])
        for part, section in main_parts:
            self._add_part(part, section)

    def _show_progress(self) -> None:
        self._progress(int(self._share_done * 1000), 1000)

    def _add_part(self, part: ReportPart, section: Element) -> None:
        if self._room <= 0 and not part.is_main:
            self._request.remarks.append(f"{part.title} {part.subject} is left out to keep the file small.")
            self._sections.pop()
            return
        heading = self._writer.label(section, "h2", "", part.title)
        if part.subject not in ("", "."):
            self._writer.label(heading, "span", "subject", part.subject)
        chart_count = waiting = sum(len(block.charts) for block in part.blocks if isinstance(block, ReportGrid))
        for block in part.blocks:
            first_new = len(section)
            match block:
                case ReportVerdict():
                    self._writer.verdict(section, block)
                case ReportTable():
                    self._writer.table(section, block)
                case ReportListing():
                    self._writer.listing(section, block)
                case ReportGrid():
                    self._add_grid(block, section, (waiting, chart_count) if part.is_main else None)
                    waiting -= len(block.charts)
            self._room -= sum(len(html_of(element).encode()) for element in section[first_new:])

    def _add_grid(self, grid: ReportGrid, section: Element, counts: tuple[int, int] | None) -> None:
        """For a main part, `counts` has the number of its charts that are still to come, and the number of all."""
        numbers = []
        for index, chart in enumerate(grid.charts):
            if counts:
                waiting = counts[0] - index
                self._share_done = 1 - waiting / counts[1] / 2
                room = min(max(self._room // waiting, _MIN_CHART_BYTES), _MAX_CHART_BYTES)
            else:
                room = min(self._room // 5, _MAX_SIDE_CHART_BYTES)
            if self._room < _MIN_CHART_BYTES:
                break
            figure = self._request.finish(chart.make())
            writer = ChartWriter(figure, chart, grid.layout, self._styles, self._paths)
            packed = self._request.finish(writer.packed(room))
            if packed.size > self._room:
                if counts:
                    self._room = 0  # The charts that follow are of the same runs, so they would not fit either.
                break
            self._room -= packed.size + 100
            self._points += packed.points
            self._kept_points += packed.kept_points
            self._has_bars |= packed.has_bars
            is_titled_alike = len(grid.charts) == 1 and figure.title == grid.title
            numbers.append(len(self._charts))
            self._charts.append(packed.json)
        left_out = len(grid.charts) - len(numbers)
        if left_out:
            self._left_out[grid.title] += left_out
        if not numbers:
            return
        if grid.title and not is_titled_alike:
            heading = self._writer.label(section, "h3", "", grid.title)
            add(heading, "span", "count", f"{len(numbers):,} of {len(grid.charts):,}" if left_out else "")
        style = "grid facets" if grid.has_facets else "grid"
        holder = add(section, "div", style, data_columns=str(grid.layout.columns if grid.layout else 0))
        for number in numbers:
            add(holder, "figure", "card chart", data_chart=str(number))

    def page(self, problems: Sequence[Problem], notes: Sequence[Note]) -> Iterator[str]:
        labels = self._paths.source_labels
        sources = ", ".join(labels) if len(labels) <= 3 else f"{labels[0]} and {len(labels) - 1:,} more"
        title = formatted(self._request.plot.flags.title or "") or sources
        self._sections.append(("About", about_section(self._writer, self._paths, self._remarks(), problems, notes)))
        root = page_frame(self._writer, title, self._sections, self._lines)
        return page_pieces(self._paths.clean(title), html_of(root), as_json(self._styles.as_data()), self._charts)

    def _remarks(self) -> list[str]:
        sentences = [f"Made with tbdesk {__version__} on {datetime.now().astimezone():%Y-%m-%d at %H:%M (UTC%z)}."]
        if self._kept_points < self._points:
            sentences.append(
                f"The curves hold {self._kept_points:,} of their {self._points:,} points. Each short stretch keeps its"
                " first, last, lowest and highest point, so spikes remain. A chart has no data outside the range of x"
                " that it first shows."
            )
        if self._has_bars:
            sentences.append("Bars are rounded to a fine grid, so very short ones are merged or look longer.")
        return [
            *sentences,
            *self.omissions[:MAX_MESSAGES],
            "Absolute paths and web addresses are cut to their last name.",
        ]
